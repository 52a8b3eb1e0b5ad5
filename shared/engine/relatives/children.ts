import type { JointRead } from '../calls/read-once.ts';
import { isFailed } from '../failure.ts';
import type { Books } from '../flow/books.ts';
import type { Entry } from '../ledger/ledger.ts';
import type { ReadResult } from '../source.ts';
import { coalesce, rootOf } from '../stack/hint.ts';
import { orNothing } from '../turn/identity.ts';
import { fail, followUp, inputsToPassOn, type Job, type Task } from '../turn/job.ts';
import type { Passage } from '../turn/passage.ts';
import { type Reading, read } from '../turn/read.ts';
import { isLedgerTrusted } from './ownership.ts';
import { type Child, type Known, pairChildren } from './pairing.ts';

// A sync of children has an entry for each source record, its root, which lists the children's keys.
// Each child has an entry of its own, and from there takes the same way as any other record.

/** A child that is listed and has no entry: its worker died, perhaps after the write. */
const UNRECORDED: Entry = { v: 1, doubt: true };

/** A child is only ever read through its root, so a hint for a child stirs the root. */
export function rootTasks(tasks: readonly Task[]): Task[] {
  const toRoot = (task: Task) =>
    followUp(task, { sync: task.sync, key: rootOf(task.key), inputs: 0, stir: true });
  return coalesce(tasks.map((task) => (task.key === rootOf(task.key) ? task : toRoot(task))));
}

/**
 * Reads the roots and stores their lists, ahead of any child's write. Gives the children's jobs with
 * what the source has for each. `direct` are the tasks that named a child.
 */
export async function readChildren(
  passage: Passage,
  roots: readonly Job[],
  direct: readonly Task[],
  joint: JointRead | undefined,
): Promise<[Job, Reading][]> {
  const { sync, books } = passage;
  const entries = await books.ledger.read(
    sync.name,
    roots.flatMap(({ entry }) => entry.children ?? []),
  );
  const results = await read(passage, roots, joint, (root) => [
    root,
    ...(root.children ?? []).map((key) => entries.get(key)),
  ]);

  const children = new Map<string, { child: Child; root: Job; readingOf: ChildReader }>();
  const tasks: Task[] = [];
  for (const [root, result] of results) {
    const readingOf = childReader(result);
    const unrecorded = new Set(root.entry.children?.filter((key) => !entries.has(key)));
    const named = new Set(root.entry.removed);
    for (const child of listChildren(passage, root, result, entries)) {
      children.set(child.key, { child, root, readingOf });
      const task = taskFor(root, child, named);
      tasks.push(unrecorded.has(child.key) ? { ...task, doubt: true } : task);
    }
  }
  await books.close(roots);

  const failedRoots = new Set(
    roots.flatMap(({ key, verdict }) => (verdict?.outcome === 'failed' ? [key] : [])),
  );
  const isListed = ({ key }: Task) => children.has(key) && !failedRoots.has(rootOf(key));
  const jobs = await books.open(sync.name, coalesce([...direct, ...tasks]).filter(isListed), entries);
  return jobs.flatMap((job): [Job, Reading][] => {
    const { child, root, readingOf } = children.get(job.key) ?? {};
    if (!child || !readingOf) return [];
    job.rootMemo = root?.entry.memo;
    job.taken = child.taken;
    const reading = readingOf(child, job.entry);
    if (child.part) job.entry.part = { valueId: child.part.valueId, content: child.content ?? '' };
    if (reading.status === 'found' || reading.status === 'vacant')
      job.entry.standing = child.part ? 'in' : 'out';
    return [[job, reading]];
  });
}

/** An operator's decision about a child, and a bulk job's result, must outlast a failure to read its root. */
export async function parkWithRoots(
  books: Books,
  roots: readonly Job[],
  direct: readonly Task[],
): Promise<Job[]> {
  const verdicts = new Map(roots.map(({ key, verdict }) => [key, verdict]));
  const stranded = direct.filter(
    ({ key, decision, load }) =>
      (decision ?? load?.staged) && verdicts.get(rootOf(key))?.outcome === 'failed',
  );
  const jobs = await books.open(stranded[0]?.sync ?? '', stranded);
  for (const job of jobs) job.verdict = verdicts.get(rootOf(job.key));
  return jobs;
}

/** Gives the root its verdict. */
function listChildren(
  passage: Passage,
  root: Job,
  result: ReadResult,
  entries: ReadonlyMap<string, Entry>,
): Child[] {
  const { entry } = root;
  const known = (entry.children ?? []).map((key): Known => ({ key, entry: entries.get(key) ?? UNRECORDED }));
  if (isFailed(result)) {
    fail(root, result.failure);
    return [];
  }
  const found = result.status === 'parts' ? result : undefined;
  if (found) [entry.memo, entry.removed, entry.erased] = [found.memo, undefined, undefined];
  if (result.status === 'merged' && entry.memo) {
    root.outbox.hints.push({ sync: root.sync, key: result.into, inputs: 0, stir: true, memo: entry.memo });
  }

  const linked = found?.ids ?? (result.status === 'gone' ? (entry.removed ?? []) : []);
  if (entry.heirlooms) {
    const ofChildren = known.flatMap(({ entry: { ids = [], dead = [] } }) => [...ids, ...dead]);
    const placed = new Set([...linked, ...(found?.retired ?? []), ...ofChildren]);
    entry.heirlooms = orNothing(entry.heirlooms.filter(({ id }) => !placed.has(id)));
  }

  const children = pairChildren(root.key, known, {
    parts: found?.parts ?? [],
    linked,
    idle: found?.idle ?? [],
    retired: found?.retired ?? [],
    heirlooms: entry.heirlooms ?? [],
    isWanted: ({ scope }) => passage.sync.mapping.apply(scope).outcome !== 'filtered',
    hash: passage.hash,
    // A worker that died may have created a child whose entry it never wrote.
    keepsAll: entry.recheck !== undefined || entry.doubt === true,
  });
  entry.doubt = undefined;
  entry.children = orNothing(children.map(({ key }) => key));
  root.verdict = { outcome: children.length > 0 ? 'passed-on' : 'unchanged' };
  return children;
}

/** `named` are the ids in the root's removal event. */
function taskFor(root: Job, { key, ids, heirlooms }: Child, named: ReadonlySet<string>): Task {
  const { sync, task, entry } = root;
  const { doubt, echo, touched, load } = task;
  const inputs = inputsToPassOn(root);
  const { removed, erased } = entry;
  // A record that the root's last event does not name may have gone to another root in an unmerge.
  const vouched = ids.filter((id) => isLedgerTrusted(entry) || named.has(id));
  const regrouped = entry.regrouped || vouched.length < ids.length || undefined;
  const gone = removed && { gone: true, ids: vouched, erased, regrouped };
  return followUp(task, {
    sync,
    key,
    inputs,
    stir: true,
    audit: entry.audit,
    doubt,
    echo,
    touched,
    load,
    heirlooms: [...heirlooms],
    ...gone,
  });
}

type ChildReader = (child: Child, entry: Entry) => Reading;

/** Gives each child only the links that can concern it, since its root may have thousands. */
function childReader(result: ReadResult): ChildReader {
  if (result.status !== 'parts') return () => result;
  const [live, ended] = [new Set(result.ids), new Set(result.retired)];
  return ({ part, ids }, entry) => {
    // A link that has not caught up with an edited value still belongs to the child that the ledger names.
    const own = new Set([...ids, ...(entry.dead ?? [])]);
    const held = new Set([...own, ...(entry.ids ?? []), ...(entry.heirlooms ?? []).map(({ id }) => id)]);
    const links = { ids: [...own.intersection(live)].sort(), retired: [...held.intersection(ended)] };
    if (!part) return { status: 'vacant', ...links, callback: result.callback };
    return { status: 'found', scope: part.scope, ended: false, ...links, callback: part.callback };
  };
}
