import type { CompiledSync } from '../connector.ts';
import type { Books } from '../flow/books.ts';
import type { Hash } from '../ledger/hash.ts';
import type { Found, Links, Reader } from '../source.ts';
import type { Destination, Target } from '../target.ts';
import type { Goal } from './goal.ts';
import type { Job } from './job.ts';
import type { LookUp } from './looking-up.ts';
import type { Plan } from './plan.ts';

/** A sync with both of its ends open, for one invocation. */
export interface Passage {
  readonly sync: CompiledSync;
  readonly reader: Reader;
  readonly lookUp: LookUp;
  readonly target: Target;
  readonly destination: Destination;
  readonly hash: Hash;
  readonly books: Books;
}

/** A job that has been read and mapped. */
export interface Mapped {
  readonly job: Job;
  readonly passage: Passage;
  /** Undefined for a record that the source no longer has. */
  readonly links: Links | undefined;
  readonly relation?: Found['relation'];
  goal: Goal;
  /** The fields of the goal that hold the ids of other keys' records. */
  references?: { readonly field: string; readonly id: string; readonly sync: string; readonly key: string }[];
  /** Records that now belong to another key, but still carry this one in their key field. */
  releases?: { readonly id: string; readonly owner: string }[];
  /** The live pulls from its records. */
  guards?: readonly Passage[];
  /** Its records are not to be merged for now. */
  staysApart?: boolean;
  /** An audit has found that a record does not hold its values. */
  hasDrifted?: boolean;
  /** Set for a pull, which makes its own. */
  plan?: Plan;
  /** Several records in the target match it. */
  isAmbiguous?: boolean;
}

export function isGoing({ job }: Mapped): boolean {
  return job.verdict === undefined;
}
