import pLimit from 'p-limit';
import { allFinished } from '../calls/batches.ts';
import type { JointRead } from '../calls/read-once.ts';
import { attempt, isFailed } from '../failure.ts';
import type { Controls } from '../ledger/controls.ts';
import { rootOf } from '../stack/hint.ts';
import type { Examination } from './examine.ts';
import type { Task } from './job.ts';

type Setting = Examination & { readonly controls: Controls; readonly lanes: number };
type Prepare = (sync: string, tasks: readonly Task[], joint: JointRead | undefined) => Promise<void>;

const KEYS_PER_READ = 400;
/** Each batch of a two-way sync costs a read of the target, so it is as large as a write. */
const KEYS_PER_GUARDED_READ = 1000;
/** So few fit in memory however large their records are. */
const FEW_KEYS = 100;
const READS_AT_ONCE = 3;

/**
 * Hands the tasks to `prepare` a portion of keys at a time. Syncs that read the same records take each
 * portion together, so that a record is read once for them all.
 */
export async function inPortions(setting: Setting, tasks: readonly Task[], prepare: Prepare): Promise<void> {
  // A worker with several groups does the work of several. Memory allows twice the reads.
  const reading = pLimit(READS_AT_ONCE * Math.min(setting.lanes, 2));
  const familyOf = ({ sync }: Task) => setting.catalog.syncs.get(sync)?.family ?? sync;
  const families = [...Map.groupBy(tasks, familyOf).values()].map(async (own) => {
    const left = byRecord(own);
    const size = await portionSize(setting, own, left.length);
    const takeOne = () => reading(() => prepareJointly(left.splice(0, size()).flat(), prepare));
    const takeAll = async () => {
      while (left.length > 0) await takeOne();
    };
    // A reader that has yet to see its records asks for few, and knows better after that.
    if (size() < FEW_KEYS) await takeOne();
    await allFinished(Array.from({ length: reading.concurrency }, takeAll));
  });
  await allFinished(families);
}

/** Each record's tasks. Records that concern the same syncs come in a row, which keeps each sync's calls full. */
function byRecord(tasks: readonly Task[]): Task[][] {
  const records = Map.groupBy(tasks, ({ key }) => rootOf(key)).values();
  const alike = Map.groupBy(records, (own) => [...new Set(own.map(({ sync }) => sync))].sort().join());
  return [...alike.values()].flat();
}

async function portionSize(setting: Setting, tasks: readonly Task[], records: number): Promise<() => number> {
  const { catalog, controls, openPassage } = setting;
  const names = records > FEW_KEYS ? [...new Set(tasks.map(({ sync }) => sync))] : [];
  const syncs = names
    .flatMap((name) => catalog.syncs.get(name) ?? [])
    .filter((sync) => !controls.isPaused(sync));
  const passages = await allFinished(syncs.map(({ name }) => attempt(() => openPassage(name))));
  const readers = passages.flatMap((passage) => (isFailed(passage) ? [] : passage.reader));
  const asked = readers.flatMap(({ keysPerRead }) => keysPerRead ?? []);
  const usual = syncs.some(({ pulls }) => pulls.length > 0) ? KEYS_PER_GUARDED_READ : KEYS_PER_READ;
  const full = asked.length > 0 ? Math.min(...asked) : usual;
  return () => Math.min(full, ...readers.map((reader) => reader.mostInMemory?.() ?? full));
}

async function prepareJointly(tasks: readonly Task[], prepare: Prepare): Promise<void> {
  const bySync = [...Map.groupBy(tasks, ({ sync }) => sync)];
  const joint = bySync.length > 1 ? { since: Date.now() } : undefined;
  const limit = pLimit(READS_AT_ONCE);
  await allFinished(bySync.map(([sync, own]) => limit(prepare, sync, own, joint)));
}
