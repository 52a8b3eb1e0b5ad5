import { goRound } from '../failure.ts';
import { takeAllowance } from '../ledger/brake.ts';
import { handOver } from '../relatives/ownership.ts';
import type { Callback } from '../source.ts';
import type { Table } from '../stack/table.ts';
import { draftCallback } from './callback.ts';
import { holdReason, type Verdict } from './job.ts';
import { leaveToWinner } from './keyed.ts';
import type { Mapped, Passage } from './passage.ts';
import { choosePlan, type Plan, wantsMerge } from './plan.ts';

/** A job with what is to be sent for it. `verdict` is its verdict if that goes through. */
export interface Decided
  extends Pick<Mapped, 'job' | 'passage' | 'goal' | 'releases' | 'references' | 'guards'> {
  readonly linkedIds: readonly string[];
  readonly plan: Plan;
  readonly callback: Callback | undefined;
  readonly verdict: Verdict | undefined;
}

const STANDINGS = {
  present: 'in',
  absent: 'deleted',
  marked: 'out',
  'left-alone': 'out',
  'handed-over': 'out',
} as const;

/** Plans each write, and puts the destructive ones to the brake. */
export async function decide(
  { sync, destination }: Passage,
  all: readonly Mapped[],
  table: Table,
): Promise<Decided[]> {
  for (const { job, goal } of all) {
    if (job.entry.rejected === 'merge') job.entry.keptApart = true;
    if (sync.isPull) continue;
    if (sync.dependents.length > 0 || (destination.identify && job.entry.ids))
      job.entry.standing = STANDINGS[goal.is];
    if (goal.is === 'handed-over') (destination.identify ? leaveToWinner : handOver)(job, goal.to);
  }
  const planned = all.map((mapped) => ({ ...mapped, plan: mapped.plan ?? choosePlan(mapped) }));
  if (sync.mode === 'shadow') {
    for (const { job, plan, goal, links } of planned) {
      // Another connector may be writing the record, so what it holds now is no baseline for later.
      if (sync.pulls.length > 0) job.entry.hashes = undefined;
      // Copies that another connector made can be told from native values only while their origins last.
      if (links && sync.kind !== 'child')
        job.entry.memo = links.callback({ ids: links.ids, retired: [], sent: false }).memo;
      const why = plan.write ? `shadow-${plan.write.operation}` : 'why' in goal && goal.why;
      job.verdict = why ? { outcome: 'filtered', why } : { outcome: 'unchanged' };
      // Those that refer to it must not wait for a record that will never come.
      job.entry.standing &&= job.entry.ids && goal.is === 'present' ? 'in' : 'out';
    }
    return [];
  }

  const { deletesPerHour, clearsPerHour, mergesPerHour } = sync.brake;
  const limits = [
    ['delete', deletesPerHour],
    ['clear', clearsPerHour],
    ['merge', mergesPerHour],
  ] as const;
  for (const [hold, perHour] of limits) {
    // A change that is held stays held, however much allowance has come free since.
    const asking = planned.filter(
      ({ plan, job: { entry } }) =>
        plan.needs === hold && ![entry.hold, entry.admitted, entry.rejected].includes(hold),
    );
    if (asking.length === 0) continue;
    const changes = asking.map(({ job, plan }) => ({ job, cost: costOf(plan) }));
    for (const { job } of await takeAllowance(table, `${sync.name}#${hold}`, perHour, changes))
      job.entry.admitted = hold;
  }
  return planned.map((mapped) => {
    const { job, passage, goal, releases, references, guards, links } = mapped;
    const isMergeHeld = job.entry.hold === 'merge' && wantsMerge(mapped);
    const { plan, verdict } = applyBrake(mapped);
    if (isMergeHeld) job.entry.hold = 'merge';
    return {
      job,
      passage,
      goal,
      releases,
      references,
      guards,
      plan,
      verdict: isMergeHeld ? { outcome: 'held', reason: holdReason('merge') } : verdict,
      linkedIds: links?.ids ?? [],
      callback: draftCallback(mapped, plan),
    };
  });
}

/** The records that a change harms. A merge's survivor is not one of them. */
function costOf({ write }: Plan): number {
  return (write?.ids.length ?? 0) - (write?.operation === 'merge' ? 1 : 0);
}

function applyBrake({
  plan,
  goal,
  job: { entry },
}: Mapped & { readonly plan: Plan }): Pick<Decided, 'plan' | 'verdict'> {
  const isRejected = plan.needs !== undefined && entry.rejected === plan.needs;
  // A rejected delete stays rejected until the record is back. Rejected clears are marked field by field.
  if (!isRejected || plan.needs === 'create' || plan.needs === 'match') entry.rejected = undefined;
  entry.hold = undefined;

  if (!plan.needs || entry.admitted === plan.needs) {
    const isPassedOver =
      'why' in goal && !plan.write && !entry.sent && (goal.is === 'left-alone' || goal.why !== 'deleted');
    return { plan, verdict: isPassedOver ? { outcome: 'filtered', why: goal.why } : undefined };
  }
  const otherwise = plan.otherwise ?? {};
  if (isRejected) {
    if (!entry.ids) entry.standing &&= 'out';
    return { plan: otherwise, verdict: { outcome: 'filtered', why: 'rejected' } };
  }
  entry.hold = plan.needs;
  if (plan.prepares !== 'merge')
    return { plan: otherwise, verdict: { outcome: 'held', reason: holdReason(plan.needs) } };
  const failure = goRound('MERGE_HELD', 'Its merge is held. Each of its records gets the values next.');
  return { plan: otherwise, verdict: { outcome: 'failed', failure } };
}
