import { allFinished } from '../calls/batches.ts';
import type { JointRead } from '../calls/read-once.ts';
import type { Catalog } from '../catalog.ts';
import { attempt, isFailed } from '../failure.ts';
import { readChildren } from '../relatives/children.ts';
import { spareForeignLookups } from '../relatives/lookups.ts';
import { resolveReferences } from '../relatives/references.ts';
import { guardEdits } from '../two-way/guard.ts';
import { preparePulls } from '../two-way/pull.ts';
import type { Job, Task } from './job.ts';
import { lookWhereUnsure } from './look.ts';
import type { Mapped, Passage } from './passage.ts';
import { map, read } from './read.ts';

export interface Examination {
  readonly catalog: Catalog;
  /** Throws a `FailureError` for a sync that cannot run. */
  openPassage(sync: string): Promise<Passage>;
  /** Set when other syncs read the same keys now. */
  readonly joint?: JointRead | undefined;
}

/**
 * All that comes before a decision: read, map, follow references, look at the target. `direct` are the tasks
 * that named a child, and `onChild` is given the job of each child that the read brings up.
 */
export async function examine(
  { catalog, openPassage, joint }: Examination,
  passage: Passage,
  jobs: readonly Job[],
  direct: readonly Task[],
  onChild: (job: Job) => void,
): Promise<Mapped[]> {
  const { kind, isPull, mode, pulls } = passage.sync;
  if (isPull) return preparePulls({ catalog, openPassage }, passage, jobs);
  const readings =
    kind === 'child' ? await readChildren(passage, jobs, direct, joint) : await read(passage, jobs, joint);
  if (kind === 'child') for (const [job] of readings) onChild(job);
  const going = readings.filter(([job]) => !job.verdict);
  const mapped = await resolveReferences(passage, await map(passage, going));
  const sure = await lookWhereUnsure(passage, mapped);
  if (mode !== 'live' || pulls.length === 0) {
    for (const one of sure) spareForeignLookups(one);
    return sure;
  }
  // A pull that is being tried out in shadow must not stop a live sync.
  const open = (name: string) =>
    catalog.syncs.get(name)?.mode === 'shadow' ? attempt(() => openPassage(name)) : openPassage(name);
  const opened = (await allFinished(pulls.map(open))).flatMap((pull) => (isFailed(pull) ? [] : pull));
  return guardEdits(passage, opened, sure);
}
