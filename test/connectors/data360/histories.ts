import * as fc from 'fast-check';
import { expect } from 'vitest';

const IDS = ['ab', 'aB', 'cd', 'ef'];

/** What the service does not document. Those that matter only to provisioning are in its own tests. */
export const UNCONFIRMED = {
  blank: ['null', 'empty'],
  streamListHasDetail: [true, false],
  upperCaseEnums: [true, false],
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
  queryEndsAs: ['Finished', 'ResultsProduced'],
  queryPageSize: [2, 20_000],
  testSuccessStatus: [200, 204],
  reportsRecordsAsText: [true, false],
  unknownFieldsFailTest: [true, false],
  bulkLimitCounts: ['jobs', 'requests'],
  exchangeFailureStatus: [200, 400],
  directCallsUseQuota: [true, false],
  otherIsRelated: [true, false],
};

const change = fc.oneof(
  { weight: 5, arbitrary: fc.record({ Title: fc.constantFrom('Buyer', 'Chief', null) }) },
  { weight: 2, arbitrary: fc.record({ Score: fc.constantFrom('1', '2', null) }) },
  { weight: 3, arbitrary: fc.record({ Code: fc.constantFrom('x', 'y', 'z') }) },
  { weight: 3, arbitrary: fc.record({ Status: fc.constantFrom('Active', 'Inactive') }) },
  { weight: 5, arbitrary: fc.constantFrom('remove', 'merge', 'merge', 'unmerge') },
);
/** The suite's two runs, one for each way of the switches, share the steps and faults of one in a campaign. */
export const SHARE = process.env.RUNS ? 1 : 0.5;
export const history = fc.array(fc.tuple(fc.constantFrom(...IDS), change), {
  minLength: 24 * SHARE,
  maxLength: 28 * SHARE,
});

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

export const SYNCS = {
  contacts: syncTo('contact', {}, {}, { onFilterExit: { set: { left: true } } }),
  partial: syncTo('partial', { refreshMode: 'partial' }),
  // No stamp orders its rows, and several entities can have one key.
  visits: syncTo(
    'visit',
    { category: 'Engagement', eventTime: 'at', types: { at: 'datetime' } },
    { id: 'Code', at: { value: '2027-01-01' } },
  ),
};

/** Plays a history into Reltio, and then holds each object against what Reltio has. */
export function player({ reltio, lake }, prefix, steps) {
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
      (lake.connector('Mdm').streams.has(object) ? lake.records(object) : [])
        .filter(({ id, left = null }) => id.startsWith(prefix) && left === isMarked)
        .map(({ id, title, score }) => ({ id, title, score }))
        .sort(byId);
    const expected = active.map(({ row }) => row).sort(byId);
    expect(stored('contact')).toEqual(expected);
    expect(stored('partial')).toEqual(expected);
    const inactive = entities.filter(({ isActive }) => !isActive).map(({ row }) => row.id);
    // A loser's row may be the person's only one, so it is marked with its winner, and leaves when that returns.
    for (const { id } of stored('contact', true))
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
