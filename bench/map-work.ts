import assert from 'node:assert/strict';
import { writesOf } from '../shared/connectors/reltio/crosswalk-writes.ts';
import { type Entity, parseEntity } from '../shared/connectors/reltio/entity.ts';
import { parseModel } from '../shared/connectors/reltio/model.ts';
import { interpret } from '../shared/connectors/reltio/reading.ts';
import { subscribe } from '../shared/connectors/reltio/subscription.ts';
import { scopeBuilder } from '../shared/connectors/reltio/view.ts';
import { toSubrequest } from '../shared/connectors/salesforce/collections.ts';
import { describeSchema } from '../shared/connectors/salesforce/describe.ts';
import { planCalls } from '../shared/connectors/salesforce/packing.ts';
import { schemaFor } from '../shared/connectors/salesforce/schema.ts';
import { paired } from '../shared/engine/calls/batches.ts';
import type { Catalog } from '../shared/engine/catalog.ts';
import type { Schemas } from '../shared/engine/connector.ts';
import { isFailed } from '../shared/engine/failure.ts';
import { keyedHash } from '../shared/engine/ledger/hash.ts';
import type { Entry } from '../shared/engine/ledger/ledger.ts';
import type { Found } from '../shared/engine/source.ts';
import { chooseGoal } from '../shared/engine/turn/goal.ts';
import { type Job, startJob } from '../shared/engine/turn/job.ts';
import { type Plan, planWrite } from '../shared/engine/turn/plan.ts';
import type { Fields } from '../shared/mapping/shape.ts';
import type { Change } from './cpu.ts';

const CAPACITY = { collectionsPerCall: 5, recordsPerCollection: 200, recordsPerCall: 1000 };

/** A changed entity, with the ledger entry that its last delivery left. */
interface Case extends Change {
  readonly job: Job;
  readonly entity: Entity;
  readonly found: Found;
}

interface MapWork {
  prepare(change: Change): Case;
  /** Maps, checks and diffs parsed entities, and gives the JSON of their collections. */
  map(cases: readonly Case[]): string;
  /** The same from each entity's JSON, and with its callback built and serialized. */
  'map-whole'(cases: readonly Case[]): string;
  check(cases: readonly Case[], bodies: readonly string[]): void;
}

/** A worker's steps for a record, without the I/O between them. */
export function mapWork({ syncs }: Catalog, schemas: Schemas): MapWork {
  const sync = syncs.get('contacts') ?? assert.fail('The config has no sync named contacts.');
  const hash = keyedHash('a key as long as a deployed one.');
  const subscription = subscribe(sync, [sync]);
  const buildScope = scopeBuilder(
    subscription,
    parseModel(schemas.configuration).get(subscription.typeUri)?.(),
  );
  const schema = schemaFor(sync, describeSchema.parse(schemas.Contact));

  function read(json: string, memo?: string): { entity: Entity; found: Found } {
    const entity = parseEntity(JSON.parse(json));
    const request = { key: entity.id, gone: false, memo, siblingMemo: '', unsettled: false };
    const { result } = interpret(request, { status: 'fetched', entity }, subscription, buildScope, hash);
    if (result.status !== 'found') throw new Error(`${entity.id} was read as ${result.status}.`);
    return { entity, found: result };
  }

  function plan(job: Job, found: Found): Plan {
    const goal = chooseGoal(sync, job.key, found, schema.convert);
    if (isFailed(goal)) throw new Error(goal.failure.message);
    return planWrite(sync, job, goal, hash);
  }

  function jobFor(key: string, entry: Entry): Job {
    const task = { sync: sync.name, key, inputs: 1, group: '0', messageId: '' };
    return startJob(task, entry);
  }

  function serialize(plans: readonly Plan[]): string {
    const writes = plans.flatMap(({ write }) => write ?? []);
    const collections = planCalls(writes, CAPACITY).flatMap((call) => call.collections);
    return JSON.stringify(collections.map((own) => toSubrequest(own, () => schema)));
  }

  const callbackOf = (found: Found) => found.callback({ ids: found.ids, retired: [], sent: true });

  return {
    prepare(change) {
      const { entity, found } = read(change.before);
      const linked: Entry = { v: 1, ids: [...found.ids] };
      const { hashes } = plan(jobFor(entity.id, linked), found);
      const { memo } = callbackOf(found);
      return { ...change, ...read(change.after, memo), job: jobFor(entity.id, { ...linked, hashes, memo }) };
    },
    map: (cases) =>
      serialize(cases.map(({ job, entity, found }) => plan(job, { ...found, scope: buildScope(entity) }))),
    'map-whole'(cases) {
      const readings = cases.map(({ job, after }) => ({ job, found: read(after, job.entry.memo).found }));
      const callbacks = readings.flatMap(({ found }) => writesOf(callbackOf(found)));
      assert.notEqual(Buffer.from(callbacks.map(({ json }) => json).join()).length, 0);
      return serialize(readings.map(({ job, found }) => plan(job, found)));
    },
    check(cases, bodies) {
      const collections: { body: { records: Fields[] } }[] = bodies.flatMap((body) => JSON.parse(body));
      const records = collections.flatMap(({ body }) => body.records);
      for (const [{ found, expected }, { attributes: _, Id, ...sent }] of paired(cases, records)) {
        assert.deepEqual([Id], found.ids);
        assert.deepEqual({ ...expected, ...sent }, expected);
      }
    },
  };
}
