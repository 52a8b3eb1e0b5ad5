import type { CompiledSync } from '../connector.ts';
import type { Hash } from '../hash.ts';
import { rootOf } from '../hint.ts';
import type { Job } from '../job.ts';
import type { Polled } from '../source.ts';
import type { Table } from '../table.ts';
import { compare, hashValues } from './mirror.ts';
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
  const { sync, task, entry } = job;
  const { id } = splitPullKey(job.key);
  const inputs = task.inputs > 0 || entry.counted ? 1 : 0;
  const touched = entry.doubt ? [id] : undefined;
  job.outbox.hints.push({ sync, key: pullKey(owner, id), inputs, stir: true, touched });
  entry.doubt = undefined;
  job.verdict = { outcome: 'passed-on' };
}

/** The keys of those polled records that may hold news. The rest are echoes, or have been polled before. */
export async function keysOfEdits(
  table: Table,
  sync: CompiledSync,
  records: readonly Polled[],
  hash: Hash,
): Promise<string[]> {
  const mirrors = new Mirrors(table);
  await mirrors.load(
    sync.name,
    records.map(({ key }) => key),
  );
  return records.flatMap(({ key: id, values }) => {
    const mirror = mirrors.get(sync.name, id);
    const { edited, unknown } = compare(mirror, hashValues(values ?? {}, id, hash), false);
    // With a write under way, the mirror may be about to change.
    const isSeen = values
      ? edited.length + unknown.length === 0 && !mirror.gone && !mirror.sending
      : mirror.gone;
    return isSeen ? [] : [pullKey(sync.twin && mirror.owner, id)];
  });
}
