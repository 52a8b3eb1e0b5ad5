import * as z from 'zod';
import { allFinished, batchesWithin, type Limit, paired } from '../../engine/calls/batches.ts';
import { parseAnswer } from '../../engine/calls/http.ts';
import { isolating } from '../../engine/calls/isolate.ts';
import { attempt, type Failed, type Failure, failed, isFailed } from '../../engine/failure.ts';
import { sum } from '../../engine/sum.ts';
import { isObject } from './attributes.ts';
import { errorSchema, NOT_FOUND, type ReltioClient, refusal } from './client.ts';
import type { CrosswalkWrite } from './crosswalk-writes.ts';
import { type Collection, idOf } from './entity.ts';

/** The writes for one record, which go in order and get one result. */
type Writes = readonly CrosswalkWrite[];

/** `id` is that of the object on which the last write landed. */
type Landed = { readonly id: string | undefined } | Failed;

export const MOST_OBJECTS = 200;

const POST_LIMITS: readonly Limit<Writes>[] = [
  { most: MOST_OBJECTS, weigh: (writes) => writes.length },
  {
    most: 4 * 2 ** 20,
    weigh: (writes) => sum(writes.map(({ json }) => Buffer.byteLength(json) + 1)),
  },
];

/** Any other refusal may pass: 242, say, means that the entity has gone, which the next read will show. */
const LASTING_REFUSALS: Readonly<Record<string, { kind: Failure['kind']; remedy: string }>> = {
  RELTIO_119: {
    kind: 'blocked',
    remedy: 'Check that the tenant has the source named in crosswalkSource or to.source.',
  },
  RELTIO_134: { kind: 'permanent', remedy: 'Another relation has a crosswalk for this record. Delete it.' },
  RELTIO_804: { kind: 'blocked', remedy: 'Let the client update this type.' },
  RELTIO_OBJECT_TOO_LARGE_TO_SAVE_IT: {
    kind: 'permanent',
    remedy: 'The object is at a limit of the tenant.',
  },
};

/** Older answers say `status` and `error` where newer ones say `successful` and `errors`. */
const itemResultSchema = z.object({
  index: z.number().optional(),
  successful: z.boolean().optional(),
  status: z.string().optional(),
  uri: z.unknown().optional(),
  URI: z.unknown().optional(),
  object: z.unknown().optional(),
  errors: errorSchema.optional().catch({}),
  error: errorSchema.optional().catch({}),
});

function refused({ code, message: said }: Failure): Failed {
  const { kind = 'transient', remedy = '' } = LASTING_REFUSALS[code] ?? {};
  return failed({ kind, code, message: `The write was refused. ${said} ${remedy}`.trim() });
}

function failureIn(result: z.output<typeof itemResultSchema>): Failed | undefined {
  const error = result.errors ?? result.error;
  const isDone = result.successful ?? (result.status !== 'failed' && !error);
  return isDone ? undefined : refused(refusal(error, 'REFUSED'));
}

export function batchesToPost(all: readonly Writes[]): Writes[][] {
  return batchesWithin<Writes>(
    all.map((writes) => writes.filter(({ route }) => !route)),
    POST_LIMITS,
  );
}

/** Posts the writes that have no route of their own. */
export async function postInBatches(
  client: ReltioClient,
  collection: Collection,
  all: readonly Writes[],
  deadline: number,
): Promise<Landed[]> {
  const batches = batchesToPost(all);
  const post = (some: readonly Writes[]) => postBatch(client, collection, some, deadline);
  return (await allFinished(batches.map((batch) => isolating(batch, post)))).flat();
}

async function postBatch(
  client: ReltioClient,
  collection: Collection,
  batch: readonly Writes[],
  deadline: number,
): Promise<Landed[]> {
  const owners = batch.flatMap((writes) => writes.map(() => writes));
  if (owners.length === 0) return batch.map(() => ({ id: undefined }));
  const path = `/${collection}?options=preserveURIs&returnObjects=false`;
  const items = batch.flat().map(({ json }) => json);
  const body = Buffer.from(`[${items.join()}]`);
  const answer = await client.call({ method: 'POST', path, body, writes: true, deadline });
  const results = parseAnswer('Reltio', z.array(itemResultSchema).length(owners.length), answer, true);
  const landed = new Map<Writes, Landed>();
  const inOrder = results.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0));
  for (const [writes, result] of paired(owners, inOrder)) {
    if (isFailed(landed.get(writes))) continue;
    const { uri, URI } = isObject(result.object) ? result.object : result;
    landed.set(writes, failureIn(result) ?? { id: idOf(uri ?? URI, collection) });
  }
  return batch.map((writes) => landed.get(writes) ?? { id: undefined });
}

/** Sends the writes that have a route, and stops at the first that fails. */
export async function sendInTurn(
  client: ReltioClient,
  writes: Writes,
  deadline: number,
): Promise<Failed | undefined> {
  for (const { route, json } of writes) {
    if (!route) continue;
    const body = json ? Buffer.from(json) : undefined;
    const answer = await attempt(() => client.call({ ...route, body, writes: true, deadline }));
    if (isFailed(answer)) {
      const { failure } = answer;
      if (route.method === 'DELETE' && failure.code === NOT_FOUND) continue;
      return failure.kind === 'permanent' || failure.code === NOT_FOUND ? refused(failure) : answer;
    }
    // The form of these answers is not documented, so only a plain refusal counts as one.
    const failure = z.array(itemResultSchema).safeParse([answer].flat()).data?.map(failureIn).find(Boolean);
    if (failure) return failure;
  }
  return undefined;
}
