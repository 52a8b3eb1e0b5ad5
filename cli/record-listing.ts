import { open, readFile } from 'node:fs/promises';
import type { Value } from '../shared/mapping/shape.ts';
import type { Prediction } from '../shared/operations/prediction.ts';
import type { Selection } from '../shared/operations/selection.ts';
import type { FieldChange } from '../shared/operations/stand-in.ts';
import { asTextError, messageOf, wrongUse } from './errors.ts';
import type { SyncOptions } from './running-stack.ts';
import type { Line } from './terminal.ts';

// What `plan` and `verify` share: which records to look at, and how to show them.

export interface ListingOptions extends SyncOptions {
  readonly where?: string;
  readonly key?: readonly string[];
  readonly keysFrom?: string;
  readonly show?: number;
  readonly out?: string;
}

const WIDEST_VALUE = 48;

export async function selectionOf(syncs: readonly string[], options: ListingOptions): Promise<Selection> {
  const { all, where, key, keysFrom } = options;
  if (syncs.length > 0 && all) throw wrongUse('Name syncs or give --all, not both.');
  const keys = keysFrom === undefined ? key : [...(key ?? []), ...(await readKeys(keysFrom))];
  return { syncs: syncs.length > 0 ? syncs : undefined, where, keys };
}

async function readKeys(file: string): Promise<string[]> {
  const text = await readFile(file)
    .then((bytes) => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
    .catch((error: unknown) => {
      throw asTextError(file, error);
    });
  return text.split(/[\r\n]/).flatMap((line) => line.trim() || []);
}

/** Gives `work` a way to pass on records. The first few of each kind are kept, and all go to `--out`. */
export async function withListing<Item, Result>(
  { out, show = 3 }: ListingOptions,
  kindOf: (item: Item) => string,
  work: (add: (items: readonly Item[]) => Promise<void>) => Promise<Result>,
): Promise<[Result, Item[]]> {
  const opening = out === undefined ? undefined : open(out, 'w', 0o600);
  const file = await opening?.catch((error: unknown) => {
    throw wrongUse(`Cannot write ${out}: ${messageOf(error)}`);
  });
  const kept = new Map<string, Item[]>();
  try {
    const result = await work(async (items) => {
      for (const [kind, own] of Map.groupBy(items, kindOf))
        kept.set(kind, [...(kept.get(kind) ?? []), ...own].slice(0, show));
      await file?.appendFile(items.map((item) => `${JSON.stringify(item)}\n`).join(''));
    });
    return [result, [...kept.values()].flat()];
  } finally {
    await file?.close();
  }
}

export function showValue(value: Value | undefined): string {
  const text = JSON.stringify(value) ?? '';
  return text.length > WIDEST_VALUE ? `${text.slice(0, WIDEST_VALUE - 1).toWellFormed()}…` : text;
}

export function nameRecord({ key, id, reason }: Pick<Prediction, 'key' | 'id' | 'reason'>): string {
  return `${key}${id && id !== key ? ` (${id})` : ''}${reason ? `: ${reason.message}` : ''}`;
}

export function describeChanges(changes: readonly FieldChange[], note = ''): Line[] {
  return changes.map(
    ({ field, from, to }) =>
      `      ${field}: ${from === undefined ? '' : `${showValue(from)} → `}${showValue(to)}${note}`,
  );
}
