import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { seededRandom } from '../../../local/random.ts';
import { defaultDelays } from '../../../local/simulators/data360/switches.ts';
import { connectStack } from '../../../shared/engine/stack.ts';
import { readStatus } from '../../../shared/engine/status.ts';
import { runCampaign, timeout } from '../../engine/campaign.ts';
import { startTestPipeline } from '../../local/start.ts';
import { lakeConfig, MINUTE } from './lake.ts';

const IDS = ['ab', 'aB', 'cd', 'ef'];

/** What the service does not document. Those of the first group are cached, so they last for the campaign. */
const LASTING = {
  blank: ['null', 'empty'],
  streamListHasDetail: [true, false],
  upperCaseEnums: [true, false],
  schemaPutKeepsOmittedObjects: [true, false],
};
const CHANGING = {
  deleteOrder: ['first', 'last'],
  reversesUpserts: [true, false],
  tieReplaces: [true, false],
  bulkIgnoresRecordModified: [true, false],
  openJobSuspendsStreaming: [true, false],
  partialClearsWith: ['either', 'nothing'],
  emptyTextIsNull: [true, false],
  omittedFields: ['accepted', 'refused'],
  badRows: ['dropped', 'refused'],
  maxBodyBytes: [200_000, 204_800],
  oversizeStatus: [400, 413],
  uploadStatus: [201, 202],
  queryStatusIsNested: [true, false],
  namesAreCaseSensitive: [true, false],
};

const change = fc.oneof(
  { weight: 5, arbitrary: fc.record({ Title: fc.constantFrom('Buyer', 'Chief', null) }) },
  { weight: 2, arbitrary: fc.record({ Score: fc.constantFrom('1', '2', null) }) },
  { weight: 3, arbitrary: fc.record({ Code: fc.constantFrom('x', 'y', 'z') }) },
  { weight: 3, arbitrary: fc.record({ Status: fc.constantFrom('Active', 'Inactive') }) },
  { weight: 5, arbitrary: fc.constantFrom('remove', 'merge', 'merge', 'unmerge') },
);
const history = fc.array(fc.tuple(fc.constantFrom(...IDS), change), { minLength: 20, maxLength: 28 });

function syncTo(object, to, fields = {}, more = {}) {
  return {
    from: { connection: 'mdm', entityType: 'Contact' },
    to: { connection: 'lake', object, key: 'id', types: {}, ...to },
    filter: "Status != 'Inactive'",
    onFilterExit: 'delete',
    fields: { id: 'meta.id', title: 'Title', score: 'number(Score)', ...fields },
    ...more,
  };
}

const SYNCS = {
  people: syncTo('person', {}, {}, { onFilterExit: { set: { left: true } } }),
  partial: syncTo('partial', { refreshMode: 'partial' }),
  // No stamp orders its rows, and several entities can have one key.
  visits: syncTo(
    'visit',
    { category: 'Engagement', eventTime: 'at', types: { at: 'datetime' } },
    { id: 'Code', at: { value: '2027-01-01' } },
  ),
};

async function startLakeWorld() {
  const { people, ...syncs } = SYNCS;
  const pipeline = await startTestPipeline(
    lakeConfig({ lake: { shards: 2, maxRetries: 20 }, sync: people, syncs }),
  );
  onTestFinished(() => pipeline.close());
  const lake = pipeline.simulator('data360');
  const { streamingMs, bulkMs } = defaultDelays();
  Object.assign(lake.delays, { streamingMs, bulkMs });
  // A late request is late by minutes, however far the clock is moved.
  const advance = pipeline.clock.advance.bind(pipeline.clock);
  pipeline.clock.advance = (ms) => {
    if (ms > MINUTE) void lake.server.landLateRequests();
    advance(ms);
  };
  // A worker that dies while it provisions keeps its lease for 30 s, which is not waited out in real time.
  const kill = pipeline.kill.bind(pipeline);
  pipeline.kill = async (name) => {
    await kill(name);
    advance(31_000);
  };
  const stack = connectStack(pipeline.resources, pipeline.config, pipeline.clientOptions);
  const isSave = ({ method, url }) => method !== 'GET' && /\/ingest\/(?!.*test$)/.test(url.pathname);
  const world = {
    pipeline,
    lake,
    reltio: pipeline.reltio(),
    target: { server: lake.server, isSave, written: () => lake.calls },
    status: () => readStatus(stack, pipeline.config, 1000),
    poll: () => pipeline.invoke('poll'),
    async sweep() {
      pipeline.clock.advance(16 * MINUTE);
      await world.poll();
      await pipeline.invoke('sweep');
      await pipeline.idle();
    },
  };
  return world;
}

/** Plays a history into Reltio, and then holds each object against what Reltio has. */
function player({ reltio, lake }, prefix, steps) {
  const left = [...steps];
  const known = new Set();
  const losers = new Set();
  const liveIds = () => reltio.ids('Contact').filter((id) => id.startsWith(prefix));

  function apply(id, step) {
    const isLive = liveIds().includes(id);
    const other = liveIds().find((one) => one !== id);
    if (step === 'unmerge') {
      const loser = [...losers].find((one) => reltio.entity(one));
      if (losers.delete(loser)) reltio.unmerge(loser);
    } else if (step === 'merge' && isLive && other && losers.size === 0) {
      reltio.merge(other, id);
      losers.add(id);
    } else if (step === 'remove' && isLive) reltio.remove(id);
    else if (typeof step === 'object' && !losers.has(id)) {
      const attributes = { ...step, ...(step.Code && { Code: prefix + step.Code }) };
      if (isLive) reltio.patch(id, attributes);
      else if (!known.has(id))
        reltio.put({
          id,
          type: 'Contact',
          attributes: { Title: 'Buyer', Code: `${prefix}x`, ...attributes },
        });
      known.add(id);
    }
  }

  function check() {
    const entities = liveIds().map((id) => {
      const value = (name) => reltio.entity(id).attributes[name]?.find(({ ov }) => ov)?.value ?? null;
      const row = { id, title: value('Title'), score: value('Score') && Number(value('Score')) };
      return { row, code: value('Code'), isActive: value('Status') !== 'Inactive' };
    });
    const active = entities.filter(({ isActive }) => isActive);
    const byId = (a, b) => (a.id < b.id ? -1 : 1);
    const stored = (object, isMarked = null) =>
      (lake.streams.size > 0 ? lake.records(object) : [])
        .filter(({ id, left = null }) => id.startsWith(prefix) && left === isMarked)
        .map(({ id, title, score }) => ({ id, title, score }))
        .sort(byId);
    const expected = active.map(({ row }) => row).sort(byId);
    expect(stored('person')).toEqual(expected);
    expect(stored('partial')).toEqual(expected);
    const inactive = entities.filter(({ isActive }) => !isActive).map(({ row }) => row.id);
    // A merge's loser follows its winner, and so is marked with it.
    for (const { id } of stored('person', true))
      expect(inactive).toContain(reltio.entity(id)?.uri.split('/')[1]);

    const visits = stored('visit');
    expect(visits.map(({ id }) => id)).toEqual([...new Set(active.map(({ code }) => code))].sort());
    for (const visit of visits)
      expect(active.map(({ row, code }) => ({ ...row, id: code }))).toContainEqual(visit);
    expect(lake.problems).toEqual([]);
  }

  return {
    isOver: () => left.length === 0,
    step() {
      const [name, step] = left.shift() ?? [];
      if (step) apply(prefix + name, step);
    },
    check,
  };
}

test('any history, under any faults, leaves Data 360 equal to the mapping of Reltio', {
  timeout,
}, async () => {
  const world = await startLakeWorld();
  const random = seededRandom(Number(process.env.SEED ?? 1));
  const draw = (ways) => Object.keys(ways).map((name) => [name, Math.round(random())]);
  const set = (ways, sides, flip) => {
    for (const [name, side] of sides) world.lake.switches[name] = ways[name][side ^ flip];
  };
  set(LASTING, draw(LASTING), 0);
  let [run, sides] = [0, []];
  const startPlayer = (prefix, steps) => {
    // Every second run has each switch the other way.
    if (run % 2 === 0) sides = draw(CHANGING);
    set(CHANGING, sides, run++ % 2);
    return player(world, prefix, steps);
  };
  await runCampaign(world, history, startPlayer, 1);
});
