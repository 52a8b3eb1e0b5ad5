import { createReadStream, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import { startMarketingCloud } from '../local/simulators/marketing-cloud/simulator.ts';
import { wsdlText } from '../shared/connectors/marketing-cloud/wsdl.ts';
import { type Bench, scaled } from './bench.ts';
import { CLI, measureCommand } from './command.ts';
import { GOLDLINE } from './contenders.ts';
import { NO_CALLS, type Result } from './result.ts';

const EVENTS = 250_000;
const FIRST_EVENT_AT = Date.now() - 86_400_000;

function clickAt(index: number) {
  return {
    SendID: 1000 + (index % 7),
    SubscriberKey: String(index).padStart(9, '0'),
    EventDate: new Date(FIRST_EVENT_AT + index * 10).toISOString(),
    EventType: 'Click',
    BatchID: 1,
    URLID: index % 40,
    URL: `https://shop.example.com/offers/${index % 40}?source=email&campaign=spring`,
  };
}

async function check(file: string, count: number): Promise<void> {
  let index = 0;
  for await (const line of createInterface({ input: createReadStream(file) }))
    if (!isDeepStrictEqual(JSON.parse(line), clickAt(index++)))
      throw new Error(`Line ${index} of the export is wrong.`);
  if (index !== count) throw new Error(`The export has ${index} of ${count} events.`);
}

/** The real command beside bare `soap`. The vendor has no latency here, since that would hide the difference. */
export const mcExport: Bench = async (contender, settings) => {
  if (contender !== GOLDLINE) return [];
  const records = scaled(EVENTS, settings);
  const account = await startMarketingCloud();
  const folder = mkdtempSync(join(tmpdir(), 'goldline-export-'));
  async function measure(name: string, ...args: string[]): Promise<Result> {
    const before = account.calls;
    const usage = await measureCommand(args, folder, {
      GOLDLINE_SECRET_EMAIL: JSON.stringify(account.secret),
    });
    const calls = { ...NO_CALLS, marketingCloud: account.calls - before };
    return {
      bench: 'mc-export',
      contender: name,
      records,
      ...usage,
      perSecond: Math.round((records * 1000) / usage.wallMs),
      calls,
    };
  }
  try {
    for (let index = 0; index < records; index++) account.addEvents('ClickEvent', [clickAt(index)]);
    const connections = {
      email: { type: 'marketing-cloud', secret: 'mc', ...account.settings },
      lake: { type: 's3' },
    };
    const clicks = {
      from: { connection: 'email', object: 'ClickEvent' },
      to: { connection: 'lake' },
      fields: { url: 'URL' },
    };
    writeFileSync(
      join(folder, 'goldline.yaml'),
      JSON.stringify({ name: 'bench', connections, syncs: { clicks } }),
    );
    writeFileSync(join(folder, 'api.wsdl'), wsdlText());
    const fields = Object.keys(clickAt(0));
    const bare = join(import.meta.dirname, 'baselines', 'soap-export.ts');
    const results = [
      await measure(
        contender.name,
        CLI,
        'export',
        'email',
        'ClickEvent',
        '--fields',
        fields.join(),
        '--out',
        'clicks.jsonl',
      ),
      await measure('soap', bare, 'api.wsdl', account.url, account.token, String(records), ...fields),
    ];
    await check(join(folder, 'clicks.jsonl'), records);
    return results;
  } finally {
    await account.server.close();
    rmSync(folder, { recursive: true });
  }
};
