import assert from 'node:assert/strict';
import { type Pipeline, startPipeline } from '../local/pipeline.ts';
import type { Data360Simulator } from '../local/simulators/data360/simulator.ts';
import { parseConfig } from '../shared/config/load.ts';
import { readStatus } from '../shared/engine/ledger/status.ts';
import type { Hint } from '../shared/engine/stack/hint.ts';
import { connectStack, type Stack } from '../shared/engine/stack/stack.ts';
import { sum } from '../shared/engine/sum.ts';
import type { Settings } from './bench.ts';
import { GOLDLINE } from './contenders.ts';
import { NO_CALLS, type Result } from './result.ts';

const PATIENCE_MS = 30 * 60_000;
const HINTS_AT_ONCE = 40_000;

export function personAt(index: number) {
  return {
    id: `p${index}`,
    email: `person${index}@example.com`,
    name: `Person number ${index}`,
    score: index % 977,
    active: index % 5 > 0,
    born: '1990-04-02',
  };
}
type Person = ReturnType<typeof personAt>;

function configWith(settings: object) {
  const lake = { type: 'data360', loginUrl: 'https://crm.example.com', secret: 'lake', connector: 'Mdm' };
  const types = { id: 'text', email: 'text', name: 'text', score: 'number', active: 'boolean', born: 'date' };
  const people = {
    from: { file: 'people/*.csv', key: 'id' },
    to: { connection: 'lake', object: 'person', key: 'id', types },
    fields: Object.fromEntries(Object.keys(types).map((name) => [name, name])),
  };
  const connections = { lake: { ...lake, ...settings } };
  return parseConfig(JSON.stringify({ name: 'bench', connections, syncs: { people } }));
}

/** A pipeline into Data 360. Rows go straight onto its work queue, as a file's would once it is split. */
class LakeStage {
  readonly lake: Data360Simulator;
  readonly #pipeline: Pipeline;
  readonly #stack: Stack;

  constructor(pipeline: Pipeline) {
    this.lake = pipeline.simulator('data360');
    this.#pipeline = pipeline;
    this.#stack = connectStack(pipeline.resources, pipeline.config, pipeline.clientOptions);
  }

  /** Times the work from the full queue until it is empty, and then `finish`. */
  async measure(
    bench: string,
    records: number,
    rowAt: (index: number) => Person,
    finish?: () => Promise<void>,
  ): Promise<Result> {
    const pipeline = this.#pipeline;
    pipeline.pause();
    for (let first = 0; first < records; first += HINTS_AT_ONCE) {
      const hints = Array.from({ length: Math.min(HINTS_AT_ONCE, records - first) }, (_, index): Hint => {
        const values = rowAt(first + index);
        return { sync: 'people', key: values.id, inputs: 1, row: { values } };
      });
      await this.#stack.dispatcher.send(hints, { hops: 1 });
    }
    const cpuMs = () => sum(Object.values(pipeline.usage).map((usage) => usage.cpuMs));
    const before = { at: performance.now(), cpuMs: cpuMs(), calls: this.lake.calls };
    pipeline.resume();
    // The schedules run meanwhile, as they would when deployed.
    const ticks: Promise<unknown>[] = [];
    const timer = setInterval(() => ticks.push(this.#runSchedules()), 60_000);
    await pipeline.idle(PATIENCE_MS).finally(() => clearInterval(timer));
    await Promise.all(ticks);
    await finish?.();
    assert.deepEqual(pipeline.errors, []);
    return {
      bench,
      contender: GOLDLINE.name,
      records,
      wallMs: Math.round(performance.now() - before.at),
      cpuMs: Math.round(cpuMs() - before.cpuMs),
      peakMb: Math.round(Math.max(...Object.values(pipeline.usage).map((usage) => usage.peakRssMb))),
      calls: { ...NO_CALLS, data360: this.lake.calls - before.calls },
    };
  }

  /** Skips ahead, and runs the schedules once. */
  async tend(afterMinutes: number): Promise<void> {
    this.#pipeline.clock.advance(afterMinutes * 60_000);
    await this.#runSchedules();
    await this.#pipeline.idle(PATIENCE_MS);
  }

  /** Only the sweep wakes what a slow worker has put off several times. */
  #runSchedules(): Promise<unknown> {
    return Promise.all([this.#pipeline.invoke('poll'), this.#pipeline.invoke('sweep')]);
  }

  /** Throws unless the object has just the rows of these people, and the rest have failed. */
  async check(records: number, isStored: (index: number) => boolean = () => true): Promise<number> {
    const rows = this.lake.records('person');
    for (const { goldline_modified_at: _, ...row } of rows) {
      const index = Number(String(row.id).slice(1));
      assert.ok(
        isStored(index) && JSON.stringify(row) === JSON.stringify(personAt(index)),
        `${row.id} is wrong.`,
      );
    }
    const {
      failed = 0,
      waiting,
      waitingFor,
    } = (await readStatus(this.#stack, this.#pipeline.config, 0)).syncs.people ?? {};
    assert.deepEqual(
      { outcomes: rows.length + failed, waiting, waitingFor },
      { outcomes: records, waiting: 0, waitingFor: {} },
    );
    return failed;
  }
}

/** `lake` has the connection's settings that are not the defaults. */
export async function onLakeStage(
  { bundles }: Settings,
  lake: object,
  play: (stage: LakeStage) => Promise<Result[]>,
): Promise<Result[]> {
  const pipeline = await startPipeline(configWith(lake), { bundles, schedules: false });
  try {
    return await play(new LakeStage(pipeline));
  } finally {
    await pipeline.close();
  }
}
