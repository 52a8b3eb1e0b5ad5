import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { PlainMessage } from '../local/aws/aws.ts';
import type { FunctionUsage } from '../local/aws/lambda.ts';
import type { Template } from '../local/aws/template.ts';
import { Pipeline } from '../local/pipeline.ts';
import type { ReltioSimulator } from '../local/simulators/reltio/simulator.ts';
import type { Config } from '../shared/engine/settings.ts';
import { sum } from '../shared/engine/sum.ts';
import type { Settings } from './bench.ts';
import { checkContacts } from './check.ts';
import { config as contactsConfig } from './config.ts';
import { type Contender, GOLDLINE, installBaseline, LARGEST_BATCH, WINDOW_SECONDS } from './contenders.ts';
import { Population } from './population.ts';
import type { Result } from './result.ts';

export const LATENCY = {
  reltio: { perCallMs: 80, perRecordMs: 1 },
  salesforce: { perCallMs: 150, perRecordMs: 2 },
  marketingCloud: { perCallMs: 150, perRecordMs: 2 },
};

const PATIENCE_MS = 30 * 60_000;
const PROFILER = new URL('./profiler.js', import.meta.url);

/** Every field of an entity but `attributes` and `crosswalks`. */
const LEAN_FIELDS = [
  ...['uri', 'type', 'createdBy', 'createdTime', 'updatedBy', 'updatedTime', 'startDate', 'endDate'],
  ...['tags', 'roles', 'label', 'secondaryLabel'],
];

/** What the set-up left in the simulators' heap is not to be collected on a contender's time. */
function collectGarbage(): void {
  // Else V8 marks that whole heap again for each 64 MB of buffers that pass through.
  setFlagsFromString('--external-memory-accounted-in-global-limit');
  setFlagsFromString('--expose-gc');
  runInNewContext('gc()');
}

/** What a benchmark syncs, and how its final state is checked. */
export interface Subject<Data> {
  readonly config: Config;
  start(tenant: ReltioSimulator, seed: number): Data;
  check(pipeline: Pipeline, data: Data): void;
}

/** Gives a contender a fresh pipeline with an empty, seeded tenant, and closes it afterwards. */
export function stageFor<Data>(subject: Subject<Data>) {
  return async <Outcome>(
    contender: Contender,
    settings: Settings,
    play: (stage: Stage, data: Data) => Promise<Outcome>,
  ): Promise<Outcome> => {
    const stage = new Stage(subject.config, contender, settings);
    try {
      await stage.startCold('setup');
      if (settings.leanEvents) stage.reltio().streaming.filteringFields = LEAN_FIELDS;
      const data = subject.start(stage.reltio(), settings.seed);
      stage.check = () => subject.check(stage, data);
      return await play(stage, data);
    } finally {
      await stage.close();
    }
  };
}

export const onStage = stageFor({
  config: contactsConfig,
  start: (tenant, seed) => new Population(tenant, seed),
  check: (pipeline, { contacts }) => checkContacts(pipeline, contacts),
});

/** A pipeline that runs one contender, and measures it. */
export class Stage extends Pipeline {
  /** Applies to a baseline, from the next `startCold`. */
  batchSize: number;
  /** Throws unless the final state is right. */
  check: () => void = () => assert.fail('The stage has nothing to check.');

  readonly #config: Config;
  readonly #contender: Contender;
  readonly #profile: string | undefined;
  #run = '';
  #diverted: PlainMessage[] | undefined;

  constructor(config: Config, contender: Contender, { bundles, profile, leanEvents }: Settings) {
    super(config, {
      bundles,
      quietQueueWaitMs: WINDOW_SECONDS * 1000,
      adjust: (template, codeFolder) => this.#adjust(template, codeFolder),
    });
    this.batchSize = contender.batchSizes?.[leanEvents ? 'lean' : 'whole'] ?? LARGEST_BATCH;
    this.#config = config;
    this.#contender = contender;
    this.#profile = profile;
  }

  override sendEvents(messages: readonly PlainMessage[]): void {
    if (this.#diverted) this.#diverted.push(...messages);
    else super.sendEvents(messages);
  }

  override invoke(functionName: string, event?: unknown): Promise<unknown> {
    return super.invoke(`${this.#run}+${functionName}`, event);
  }

  /** Keeps the events of these edits from the queue, and gives them. */
  eventsOf(edit: () => void): PlainMessage[] {
    const events: PlainMessage[] = [];
    this.#diverted = events;
    edit();
    this.#diverted = undefined;
    return events;
  }

  /** Lets the contender itself deliver new records, before any latency is set. */
  async createSynced(create: () => void): Promise<void> {
    create();
    // The callbacks' echoes would only make the set-up longer.
    this.#diverted = [];
    await this.settle();
    this.#diverted = undefined;
  }

  /** Ends every instance. `usageOfRun` counts from here. */
  async startCold(run: string): Promise<void> {
    this.#run = run;
    await this.redeploy(this.#config);
  }

  get usageOfRun(): [string, FunctionUsage][] {
    const prefix = `${this.#run}+`;
    return Object.entries(this.usage)
      .filter(([name]) => name.startsWith(prefix))
      .map(([name, usage]) => [name.slice(prefix.length), usage]);
  }

  get costOfRun(): Pick<Result, 'cpuMs' | 'peakMb' | 'functions'> {
    const functions = this.usageOfRun.map(([name, { invocations, cpuMs, peakRssMb }]) => {
      return [name, { invocations, cpuMs: Math.round(cpuMs), peakMb: Math.round(peakRssMb) }] as const;
    });
    return {
      cpuMs: sum(functions.map(([, { cpuMs }]) => cpuMs)),
      peakMb: Math.max(...functions.map(([, { peakMb }]) => peakMb)),
      functions: Object.fromEntries(functions),
    };
  }

  async settle(): Promise<void> {
    await this.idle(PATIENCE_MS);
    const [error] = this.errors;
    if (error) throw new Error(`${error.functionName} failed: ${error.text}`);
  }

  /** Times cold instances from the full queue until nothing is left, the callbacks' echoes included. */
  async drain(bench: string, events: readonly PlainMessage[]): Promise<Result> {
    this.pause();
    this.sendEvents(events);
    return this.measure(bench, events.length, () => this.settle());
  }

  async measure(bench: string, records: number, work: () => Promise<void>): Promise<Result> {
    const reltio = this.reltio();
    const hasOrg = Object.values(this.#config.connections).some(({ type }) => type === 'salesforce');
    const salesforce = hasOrg ? this.salesforce() : undefined;
    reltio.server.latency = LATENCY.reltio;
    if (salesforce) {
      salesforce.server.latency = LATENCY.salesforce;
      salesforce.log.length = 0;
      salesforce.quota.used = 0;
    }
    await this.startCold(bench);
    const before = { reltio: reltio.calls, salesforce: salesforce?.calls ?? 0, aws: this.calls };

    collectGarbage();
    const cpuBefore = process.cpuUsage();
    const startedAt = performance.now();
    this.resume();
    await work();
    const wallMs = Math.round(performance.now() - startedAt);
    const { user, system } = process.cpuUsage(cpuBefore);

    const awsCalls = Object.entries(this.calls)
      .map(([name, count]) => [name, count - (before.aws[name] ?? 0)] as const)
      .filter(([, count]) => count > 0);
    this.check();
    return {
      bench,
      contender: this.#contender.name,
      records,
      wallMs,
      runnerCpuMs: Math.round((user + system) / 1000),
      calls: {
        reltio: reltio.calls - before.reltio,
        salesforce: (salesforce?.calls ?? 0) - before.salesforce,
      },
      written: salesforce?.log.length,
      awsCalls: Object.fromEntries(awsCalls),
      ...this.costOfRun,
    };
  }

  #adjust(template: Template, codeFolder: string): void {
    if (this.#contender !== GOLDLINE) {
      installBaseline(this.#contender, { pipeline: this, template, codeFolder, batchSize: this.batchSize });
    }
    // Usage is kept by the name of a handler's file, so each run enters through files of its own.
    for (const { Type, Properties } of Object.values(template.Resources)) {
      if (Type !== 'AWS::Lambda::Function' || !Properties) continue;
      const name = String(Properties.Handler).replace('.handler', '');
      writeFileSync(join(codeFolder, `${this.#run}+${name}.mjs`), this.#entryModule(name));
      Properties.Handler = `${this.#run}+${name}.handler`;
    }
  }

  #entryModule(name: string): string {
    if (!this.#profile || this.#run === 'setup') return `export { handler } from './${name}.mjs';`;
    const prefix = join(this.#profile, `${this.#run}-${name}`);
    return [
      `import { profiled } from ${JSON.stringify(PROFILER)};`,
      `import { handler as plain } from './${name}.mjs';`,
      `export const handler = profiled(plain, ${JSON.stringify(prefix)});`,
    ].join('\n');
  }
}
