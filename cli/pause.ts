import { setPaused } from '../shared/operations/pause.ts';
import { wrongUse } from './errors.ts';
import { commandFor, type SyncOptions, withSite } from './running-stack.ts';
import { print, printJson } from './terminal.ts';

export function pause(sync: string | undefined, options: SyncOptions, isOn: boolean): Promise<void> {
  if ((sync === undefined) !== Boolean(options.all))
    throw wrongUse('Name a sync or give --all, but not both.');
  return withSite(options, async (site) => {
    const syncs = await setPaused(site, sync, isOn);
    if (options.json) return printJson({ syncs });
    for (const { sync: name, isPaused, isPausedByConfig } of syncs) {
      if (isPausedByConfig)
        print(`${name} has \`mode: paused\`, and stays paused until that is changed and deployed.`);
      else print(`${name} is ${isPaused ? 'paused' : 'running'}.`);
    }
    const resume = commandFor(options, 'resume', sync ?? '--all');
    const next = isOn
      ? `Work that has begun ends within two minutes, and the rest waits. Go on with: ${resume}`
      : `Work that has waited goes on within a minute. Follow with: ${commandFor(options, 'status')}`;
    print('', next);
  });
}
