import { posix } from 'node:path';
import type { CompiledSync } from '../engine/connector.ts';
import type { FileRow } from '../files/columns.ts';
import { isNamed } from '../files/names.ts';
import type { Fields } from '../mapping/shape.ts';
import { namesOfFeed } from './names.ts';
import { feedCells, rowsOfFeed } from './row.ts';
import { type Feed, feedOf, GLOBAL_UNSUBSCRIBE, SUBSCRIBER_LIST } from './settings.ts';

export type JudgedRow = { readonly key: string | null } & (
  | { readonly outcome: 'mapped'; readonly record: Fields }
  | { readonly outcome: 'failed'; readonly reason: string }
);

/** The feed that a file on this machine is meant for, by its name and, of several, by the folder that it is in. */
export function syncForFile(syncs: Iterable<CompiledSync>, path: string): CompiledSync | undefined {
  const kind = /unsubscribe/i.test(posix.basename(path)) ? GLOBAL_UNSUBSCRIBE : SUBSCRIBER_LIST;
  const ofKind = [...syncs].filter((sync) => feedOf(sync)?.kind === kind);
  const isIn = ({ folder }: Feed['places'][number]) =>
    folder && `/${posix.dirname(path)}`.endsWith(`/${folder}`);
  return ofKind.find((sync) => feedOf(sync)?.places.some(isIn)) ?? ofKind[0];
}

export function warningAboutName({ kind }: Feed, path: string): string | undefined {
  const { names, pattern } = namesOfFeed({ kind, places: [{}] });
  return isNamed(posix.basename(path), names) ? undefined : `To be read, the file must be named ${pattern}.`;
}

/** What the feed makes of a row, before it has asked Marketing Cloud. */
export function rowJudge(sync: CompiledSync, feed: Feed): (row: FileRow) => JudgedRow {
  const { check } = rowsOfFeed(feed);
  return (row) => {
    const refuse = (key: string | null, reason: string): JudgedRow => {
      return { key, outcome: 'failed', reason: `Line ${row.line}: ${reason}` };
    };
    const checked = check(row);
    if ('reason' in checked) return refuse(checked.key ?? null, checked.reason);
    const [spelling, time, reason] = feedCells(checked.cells);
    const emailAddress = spelling ?? checked.key;
    const mapped = sync.mapping.apply({ emailAddress });
    if (mapped.outcome === 'failed') return refuse(checked.key, `subscriberKey: ${mapped.message}`);
    const record = {
      emailAddress,
      time: time === null ? null : new Date(time).toISOString(),
      ...(reason && { reason }),
      subscriberKey: mapped.outcome === 'mapped' ? (mapped.record.subscriberKey ?? null) : null,
    };
    return { key: checked.key, outcome: 'mapped', record };
  };
}
