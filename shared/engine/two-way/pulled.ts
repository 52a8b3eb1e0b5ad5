import type { CompiledSync } from '../connector.ts';
import type { Entry } from '../ledger/ledger.ts';
import type { ReadResult } from '../source.ts';
import type { Pull, Write } from '../target.ts';
import type { Goal } from '../turn/goal.ts';
import type { Job } from '../turn/job.ts';
import type { Passage } from '../turn/passage.ts';
import type { Plan } from '../turn/plan.ts';
import type { Mirror } from './mirror.ts';

/** A pull's record, with all that has been read for it. */
export interface Pulled {
  readonly passage: Passage;
  readonly job: Job;
  readonly id: string;
  readonly owner: string | undefined;
  readonly reading: Extract<ReadResult, { status: 'found' | 'gone' | 'merged' }>;
  /** As it was before this job. */
  readonly mirror: Mirror;
  readonly twin: CompiledSync | undefined;
  readonly twinEntry: Entry | undefined;
  readonly memo: string;
}

export type Located = Pick<Pulled, 'job' | 'id' | 'owner' | 'reading'>;

export interface Planned {
  readonly goal: Goal;
  readonly plan: Plan;
}

export function passOver(why: string, mirror?: Mirror): Planned {
  return { goal: { is: 'left-alone', why }, plan: { mirror } };
}

export function writeOf(
  { passage: { sync }, id, owner, mirror, memo, job }: Pulled,
  write: Partial<Write>,
  facts?: Partial<Pull>,
): Write {
  const pull: Pull = {
    owner,
    // A callback that landed late may have put copies back under a link that was rid of them.
    memo: job.entry.doubt && mirror.memo ? memo.replaceAll(mirror.memo, '') : memo,
    editedAt: Date.now(),
    references: {},
    isBlind: false,
    revives: false,
    ...facts,
  };
  return { sync, key: id, operation: 'upsert', ids: [id], fields: {}, record: write.fields, ...write, pull };
}
