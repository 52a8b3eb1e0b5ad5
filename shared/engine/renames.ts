import { type Config, type Connection, ROLES, type Sync } from './settings.ts';

// Entries, messages, checkpoints, staged files and counts all carry their sync's name. So a renamed sync
// goes on running under the name in its `ledger` setting, and has the new one only where people read it.

/** The config as the functions run it. Given such a config, it changes nothing. */
export function underLedgerNames(config: Config): Config {
  const all = Object.values(config.syncs);
  if (all.every(({ name, ledger = name }) => ledger === name)) return config;
  const storedName = (name: string) => config.syncs[name]?.ledger ?? name;
  const syncs = all.map((sync): [string, Sync] => {
    const references = ROLES.flatMap((role) =>
      sync[role] ? [[role, { ...sync[role], sync: storedName(sync[role].sync) }]] : [],
    );
    const name = storedName(sync.name);
    return [name, { ...sync, ...Object.fromEntries(references), name, label: sync.name }];
  });
  return { ...config, syncs: Object.fromEntries(syncs) };
}

/** The name that the config file gives a sync. */
export function labelOf({ name, label = name }: Pick<Sync, 'name' | 'label'>): string {
  return label;
}

/** What a connection's queues, rows and folders are named after, through any renames. */
export function storedNameOf({ name, renamedFrom }: Connection): string {
  return renamedFrom ?? name;
}
