import { randomBytes } from 'node:crypto';
import { Folder, GIVEN_KEYS } from '../engine/backfill/folder.ts';
import { type Backfill, type Order, readBackfill, saveOrder } from '../engine/backfill/state.ts';
import type { Reason } from '../engine/failure.ts';
import type { Counts } from '../engine/outcome.ts';
import { labelOf } from '../engine/renames.ts';
import { sum } from '../engine/sum.ts';
import { Bucket } from '../files/bucket.ts';
import { type BackfillRequest, checkRequest } from './backfill-request.ts';
import { RequestError, type Site } from './site.ts';

export interface SyncProgress {
  readonly sync: string;
  readonly state: 'queued' | 'begun' | 'done';
  /** Source records. `listed` is the total once `isListed`. */
  readonly listed: number;
  readonly isListed: boolean;
  readonly sent: number;
  /** Target records whose keys wait for a bulk job. */
  readonly inBulk: number;
  readonly bulkJobs: number;
  /** How the records' first tries ended. Each child counts. */
  readonly counts: Counts;
}

export interface BackfillStatus {
  readonly id: string;
  /** `waiting` is for its `problem`, and ends by itself once that is mended. */
  readonly state:
    | 'starting'
    | 'running'
    | 'waiting'
    | 'pausing'
    | 'paused'
    | 'cancelling'
    | 'finished'
    | 'cancelled'
    | 'failed';
  readonly orderedAt: number;
  readonly endedAt: number | undefined;
  readonly where: string | undefined;
  readonly hasKeys: boolean;
  readonly recreates: boolean;
  readonly problem: Reason | undefined;
  readonly syncs: readonly SyncProgress[];
}

/** Only leaves the order. The stack takes it up within a minute. */
export async function startBackfill(site: Site, request: BackfillRequest): Promise<BackfillStatus> {
  const { syncs, keys } = checkRequest(site, request);
  const last = await readBackfill(site.table);
  if (last && !last.progress.ended) throw notEnded(describe(site, last));
  const order: Order = {
    v: 1,
    id: randomBytes(6).toString('hex'),
    orderedAt: Date.now(),
    syncs: syncs.map(({ name }) => name),
    where: request.where,
    hasKeys: keys !== undefined,
    recreates: request.recreate === true,
    wish: 'run',
  };
  const folder = new Folder(new Bucket(site.s3, site.resources.bucket), order.id);
  if (keys)
    await folder.writePage(
      GIVEN_KEYS,
      keys.map((key) => ({ key })),
    );
  await saveOrder(site.table, order, last?.revision ?? 0);
  const status = await mustHaveStatus(site);
  if (status.id !== order.id) throw notEnded(status);
  return status;
}

/** The backfill that runs, or else the last one. */
export async function backfillStatus(site: Site): Promise<BackfillStatus | undefined> {
  const backfill = await readBackfill(site.table);
  return backfill && describe(site, backfill);
}

/**
 * Pauses, resumes or cancels: with an `id`, only that backfill. A bulk job that has begun always ends first,
 * so that no key stays parked.
 */
export async function steerBackfill(site: Site, wish: Order['wish'], id?: string): Promise<BackfillStatus> {
  for (;;) {
    const backfill = await readBackfill(site.table);
    if (!backfill || backfill.progress.ended) throw new RequestError('No backfill is under way.');
    const { order, revision } = backfill;
    if (id !== undefined && order.id !== id)
      throw new RequestError('Another backfill has begun. Nothing was changed.');
    if (order.wish === 'cancel' && wish !== 'cancel')
      throw new RequestError('The backfill has been cancelled. Start another once it has ended.');
    if (await saveOrder(site.table, { ...order, wish }, revision)) return mustHaveStatus(site);
  }
}

async function mustHaveStatus(site: Site): Promise<BackfillStatus> {
  const status = await backfillStatus(site);
  if (!status) throw new Error("The backfill's order is not in the table.");
  return status;
}

function notEnded({ syncs, state }: BackfillStatus): RequestError {
  const names = syncs.map(({ sync }) => sync).join(', ');
  const remedy = state === 'cancelling' ? 'Wait until it has ended.' : 'Let it end, or cancel it.';
  return new RequestError(`The backfill of ${names} is ${state}, and only one runs at a time. ${remedy}`);
}

function stateOf({ order, progress }: Backfill): BackfillStatus['state'] {
  if (progress.ended) return progress.ended.as;
  if (order.wish === 'cancel') return 'cancelling';
  if (order.wish === 'pause')
    return progress.round || progress.steps.at(-1)?.cargoes[0] ? 'pausing' : 'paused';
  if (progress.problem) return 'waiting';
  return progress.isPrepared ? 'running' : 'starting';
}

function describe({ catalog }: Site, backfill: Backfill): BackfillStatus {
  const { order, progress } = backfill;
  const { id, orderedAt, where, hasKeys, recreates } = order;
  const syncs = order.syncs.map((name, index): SyncProgress => {
    const step = progress.steps[index];
    const { listed = 0, sent = 0, bulkJobs = 0, counts = {}, cargoes = [] } = step ?? {};
    return {
      sync: labelOf(catalog.syncs.get(name) ?? { name }),
      state: step?.isDone ? 'done' : step ? 'begun' : 'queued',
      ...{ listed, isListed: step?.listing === 'done', sent },
      inBulk: sum(cargoes.map(({ rows }) => rows)),
      ...{ bulkJobs, counts },
    };
  });
  const problem = progress.failure ?? (progress.ended ? undefined : progress.problem);
  return {
    id,
    state: stateOf(backfill),
    orderedAt,
    endedAt: progress.ended?.at,
    where,
    hasKeys,
    recreates,
    problem,
    syncs,
  };
}
