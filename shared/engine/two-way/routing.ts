import type { CompiledSync } from '../connector.ts';
import type { Hash } from '../ledger/hash.ts';
import type { Polled } from '../source.ts';
import { type Hint, rootOf } from '../stack/hint.ts';
import type { Table } from '../stack/table.ts';
import { inputsToPassOn, type Job } from '../turn/job.ts';
import { compare, digestOf, hashValues, type Mirror } from './mirror.ts';
import { Mirrors } from './mirrors.ts';

// Both directions of a record must have one writer. So a pull that has a twin keys a record by its owner, a
// colon and its id, which puts it in the owner's group. A bare id stands for a record with no known owner.

export function pullKey(owner: string | undefined, id: string): string {
  return owner === undefined ? id : `${owner}:${id}`;
}

export function splitPullKey(key: string): { owner: string | undefined; id: string } {
  const root = rootOf(key);
  return root === key ? { owner: undefined, id: key } : { owner: root, id: key.slice(root.length + 1) };
}

/** Ends a job, whose input goes on in the owner's group. */
export function passToOwner(job: Job, owner: string): void {
  const { sync, entry } = job;
  const { id } = splitPullKey(job.key);
  const inputs = inputsToPassOn(job);
  const touched = entry.doubt ? [id] : undefined;
  const gone = entry.removed && true;
  job.outbox.hints.push({ sync, key: pullKey(owner, id), inputs, stir: true, touched, gone });
  entry.doubt = entry.removed = job.pulled = undefined;
  job.verdict = { outcome: 'passed-on' };
}

/** Hints for those polled records that may hold news. The rest are echoes, or have been polled before. */
export async function hintsOfEdits(
  table: Table,
  sync: CompiledSync,
  records: readonly Polled[],
  hash: Hash,
): Promise<Hint[]> {
  const mirrors = new Mirrors(table);
  await mirrors.load(
    sync.name,
    records.map(({ key }) => key),
  );
  return records.flatMap((record) => {
    const mirror = mirrors.get(sync.name, record.key);
    const key = mirror.parked?.key ?? pullKey(sync.twin && mirror.owner, record.key);
    return isSeen(record, mirror, hash) ? [] : { sync: sync.name, key, inputs: 1, gone: record.gone };
  });
}

function isSeen({ key, values }: Polled, mirror: Mirror, hash: Hash): boolean {
  if (mirror.parked) return mirror.parked.digest === digestOf(values, key, hash);
  if (!values) return mirror.gone !== undefined;
  const { edited, unknown } = compare(mirror, hashValues(values, key, hash));
  // With a write under way, the mirror may be about to change.
  return edited.length + unknown.length === 0 && !mirror.gone && !mirror.sending;
}
