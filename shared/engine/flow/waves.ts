import pLimit from 'p-limit';
import { allFinished } from '../calls/batches.ts';
import { OUT_OF_TIME, SCHEMA_CHANGED } from '../failure.ts';
import type { Keyed } from '../ledger/ledger.ts';
import { coalesce, type Hint, inDoubt } from '../stack/hint.ts';
import { followUp, type Job, type Task } from '../turn/job.ts';
import { Turn, type TurnSetting } from '../turn/turn.ts';

/** What is left after this many goes to the queue, where other work gets a turn first. */
const MOST_WAVES = 10;

/**
 * Runs an invocation's tasks, records before what refers to them, and then the work that this brings up
 * for the same groups: a record's next step, its children, its lookups. Gives the hints for other groups.
 */
export async function runWaves(
  setting: TurnSetting,
  tasks: readonly Task[],
  isOwn: (hint: Hint, group: string) => boolean,
): Promise<Hint[]> {
  const isRecord = ({ sync }: Task) => (setting.catalog.syncs.get(sync)?.kind ?? 'record') === 'record';
  const isPull = ({ sync }: Hint) => setting.catalog.syncs.get(sync)?.isPull === true;
  const mail: Hint[] = [];
  const sent = new WeakSet<Hint>();
  let waiting = [...tasks];
  const begun = new Set<boolean>();
  for (let wave = 1; waiting.length > 0; wave++) {
    // The two directions never run at once. Edits go first, so that nothing is written over them.
    const live = waiting.filter(({ load }) => !load);
    const isPulling = (live.length > 0 ? live : waiting).some(isPull);
    // A backfill's keys wait until the live ones are through.
    const isInTurn = (task: Task) => isPull(task) === isPulling && (live.length === 0 || !task.load);
    // Records go first only at the start. After that, each wave takes all there is, to fill its calls.
    const { now = [], later = [] } = Object.groupBy(waiting, (task) =>
      isInTurn(task) && (begun.has(isPulling) || isRecord(task)) ? 'now' : 'later',
    );
    begun.add(isPulling);
    await new Turn(setting).run(coalesce(now));
    waiting = later;

    const hasTime = wave < MOST_WAVES && Date.now() < setting.lastStart;
    const closed = setting.books.takeClosed();
    for (const [{ task }, hints] of await collectMail(setting, closed, sent)) {
      for (const hint of hints) {
        const isLocal = isOwn(hint, task.group);
        // If this is a second try, the first may have got as far as the write of a key in the same group.
        const next = isLocal && task.doubt ? inDoubt(hint) : hint;
        // What a pull has for its twin must not be overtaken by an event.
        if (isLocal && (hasTime || (isPulling && !isPull(hint)))) waiting.push(followUp(task, next));
        else mail.push(next);
      }
    }
    for (const { task, sync, key } of hasTime ? closed.filter(hasNextStep) : []) {
      waiting.push(followUp(task, { sync, key, inputs: 0 }));
    }
  }
  return mail;
}

function hasNextStep({ verdict }: Job): boolean {
  const failure = verdict?.outcome === 'failed' ? verdict.failure : undefined;
  return failure?.kind === 'postponed' && failure !== OUT_OF_TIME && failure !== SCHEMA_CHANGED;
}

/** Each job's hints that have not been collected yet, with a stir for every key that refers to it. */
function collectMail(
  { catalog, books }: TurnSetting,
  jobs: readonly Job[],
  sent: WeakSet<Hint>,
): Promise<[Job, Hint[]][]> {
  const limit = pLimit(16);
  const withMail = jobs.filter(({ outbox }) => outbox.hints.length > 0 || outbox.notify);
  return allFinished(
    withMail.map(async (job): Promise<[Job, Hint[]]> => {
      const hints = job.outbox.hints.filter((hint) => !sent.has(hint));
      for (const hint of hints) sent.add(hint);
      const sync = job.outbox.notify ? catalog.syncs.get(job.sync) : undefined;
      const dependents = sync?.dependents ?? [];
      const children = dependents
        .filter(({ parent }) => parent && !sync?.isPull)
        .map(({ name }) => ({ sync: name, key: job.key }));
      const stirred = children.filter((child) => !books.loading?.comesTo(child.sync, job));
      const ends: Keyed[] = sync?.isPull || dependents.length > children.length ? [job] : [];
      // A pull's record may be waiting for the link of one that the twin has made.
      for (const pull of sync?.pulls.filter((name) => catalog.syncs.get(name)?.dependents.length) ?? [])
        ends.push(...(job.entry.ids ?? []).map((key) => ({ sync: pull, key })));
      const relations = (
        await allFinished(ends.map((end) => limit(() => books.ledger.dependentsOf(end))))
      ).flat();
      return [
        job,
        [
          ...hints,
          ...[...stirred, ...relations].map((dependent) => ({ ...dependent, inputs: 0, stir: true })),
        ],
      ];
    }),
  );
}
