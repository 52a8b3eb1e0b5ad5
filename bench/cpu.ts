import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Schemas } from '../shared/engine/connector.ts';
import type { EventMessage } from '../shared/engine/source.ts';
import type { Fields } from '../shared/mapping/shape.ts';
import { type Bench, type Settings, scaled } from './bench.ts';
import { GOLDLINE } from './contenders.ts';
import { eventsOfDay } from './day.ts';
import { expectedRecord } from './population.ts';
import { NO_CALLS, type Result } from './result.ts';
import { onStage } from './stage.ts';

const INTAKE_ENTITIES = 5000;
const MAP_ENTITIES = 10_000;

/** An entity's JSON when it was last delivered and after a change, and the record that it must give now. */
export interface Change {
  readonly before: string;
  readonly after: string;
  readonly expected: Fields;
}

export type CpuInput =
  | { readonly name: 'intake'; readonly events: readonly EventMessage[] }
  | { readonly name: 'map' | 'map-whole'; readonly changes: readonly Change[]; readonly schemas: Schemas };

export type Timing = Pick<Result, 'records' | 'wallMs' | 'cpuMs' | 'perSecond'>;

export const cpu: Bench = async (contender, settings) => {
  if (contender !== GOLDLINE) return [];
  const results: Result[] = [];
  for (const input of [await intakeInput(settings), ...(await mapInputs(settings))]) {
    const timing = await timeInFreshProcess(input, settings);
    results.push({ bench: input.name, contender: contender.name, ...timing, calls: NO_CALLS });
  }
  return results;
};

function intakeInput(settings: Settings): Promise<CpuInput> {
  return onStage(GOLDLINE, settings, async (stage, population) => {
    await stage.createSynced(() => population.create(scaled(INTAKE_ENTITIES, settings)));
    const events = eventsOfDay(stage, population).map((event) => ({
      attributes: {},
      ...(typeof event === 'string' ? { body: event } : event),
    }));
    return { name: 'intake', events };
  });
}

function mapInputs(settings: Settings): Promise<CpuInput[]> {
  return onStage(GOLDLINE, settings, async (stage, population) => {
    await stage.createSynced(() => population.create(scaled(MAP_ENTITIES, settings)));
    const [reltio, salesforce] = [stage.reltio(), stage.salesforce()];
    reltio.streaming.enabled = false;
    const changes = population.contacts.map((contact) => {
      const before = JSON.stringify(reltio.entity(contact.id));
      population.changeMapped(contact);
      return { before, after: JSON.stringify(reltio.entity(contact.id)), expected: expectedRecord(contact) };
    });
    const headers = { authorization: `Bearer ${reltio.token}` };
    const configuration = await (await fetch(`${reltio.url}/configuration`, { headers })).json();
    const schemas = { configuration, Contact: salesforce.table('Contact')?.schema };
    return (['map', 'map-whole'] as const).map((name) => ({ name, changes, schemas }));
  });
}

async function timeInFreshProcess(input: CpuInput, { profile }: Settings): Promise<Timing> {
  const profiling = ['--cpu-prof', `--cpu-prof-dir=${profile}`, `--cpu-prof-name=${input.name}.cpuprofile`];
  const child = fork(join(import.meta.dirname, 'cpu-process.ts'), {
    // Garbage collection and compiling stay on the one core too.
    execArgv: ['--single-threaded', '--expose-gc', ...(profile ? profiling : [])],
    serialization: 'advanced',
  });
  let timing: Timing | undefined;
  child.once('message', (message: Timing) => {
    timing = message;
    child.disconnect();
  });
  child.send(input);
  await once(child, 'exit');
  if (!timing) throw new Error(`The process that times ${input.name} failed.`);
  return timing;
}
