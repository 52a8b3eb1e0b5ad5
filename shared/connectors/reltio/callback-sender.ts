import * as z from 'zod';
import { allFinished, batchesWithin, type Limit, paired } from '../../engine/batches.ts';
import { attempt, type Failed, type Failure, failed, isFailed } from '../../engine/failure.ts';
import { parseAnswer } from '../../engine/http.ts';
import { isolating } from '../../engine/isolate.ts';
import type { Callback } from '../../engine/source.ts';
import { errorSchema, NOT_FOUND, type ReltioClient, refusal } from './client.ts';
import { type CrosswalkWrite, writesOf } from './crosswalk-writes.ts';
import { singly } from './singly.ts';

/** The writes of one callback, which go in order and get one result. */
type Writes = readonly CrosswalkWrite[];

const POST_LIMITS: readonly Limit<Writes>[] = [
  { most: 200, weigh: (writes) => writes.length },
  {
    most: 4 * 2 ** 20,
    weigh: (writes) => writes.reduce((sum, { json }) => sum + Buffer.byteLength(json) + 1, 0),
  },
];

/** Any other refusal may pass: 242, say, means that the entity has gone, which the next read will show. */
const LASTING_REFUSALS: Readonly<Record<string, { kind: Failure['kind']; remedy: string }>> = {
  RELTIO_119: { kind: 'blocked', remedy: 'Check that the tenant has the source named in crosswalkSource.' },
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
  errors: errorSchema.optional().catch({}),
  error: errorSchema.optional().catch({}),
});

function refused({ code, message: said }: Failure): Failed {
  const { kind = 'transient', remedy = '' } = LASTING_REFUSALS[code] ?? {};
  return failed({ kind, code, message: `The callback was refused. ${said} ${remedy}`.trim() });
}

function failureIn(result: z.output<typeof itemResultSchema>): Failed | undefined {
  const error = result.errors ?? result.error;
  const isDone = result.successful ?? (result.status !== 'failed' && !error);
  return isDone ? undefined : refused(refusal(error, 'CALLBACK'));
}

/** Entities are written in batches, and relations one by one. */
export async function sendCallbacks(
  client: ReltioClient,
  callbacks: readonly Callback[],
  deadline: number,
): Promise<(Failed | undefined)[]> {
  const all = callbacks.map(writesOf);
  const batches = batchesWithin(
    all.map((writes) => writes.filter(({ route }) => !route)),
    POST_LIMITS,
  );
  const [batched = [], single = []] = await allFinished([
    allFinished(batches.map((batch) => isolating(batch, (some) => postBatch(client, some, deadline)))).then(
      (results) => results.flat(),
    ),
    singly(all, (writes) => sendInTurn(client, writes, deadline)),
  ]);
  const results = paired(batched, single).map(([one, other]) =>
    other?.failure.uncertain ? other : (one ?? other),
  );
  return paired(callbacks, results).map(([{ items }, result]) => result ?? items.find(isFailed));
}

async function postBatch(
  client: ReltioClient,
  batch: readonly Writes[],
  deadline: number,
): Promise<(Failed | undefined)[]> {
  const owners = batch.flatMap((writes) => writes.map(() => writes));
  if (owners.length === 0) return batch.map(() => undefined);
  const path = '/entities?options=preserveURIs&returnObjects=false';
  const body = Buffer.from(
    `[${batch
      .flat()
      .map(({ json }) => json)
      .join()}]`,
  );
  const answer = await client.call({ method: 'POST', path, body, writes: true, deadline });
  const results = parseAnswer('Reltio', z.array(itemResultSchema).length(owners.length), answer, true);
  const failures = new Map<Writes, Failed | undefined>();
  const inOrder = results.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0));
  for (const [writes, result] of paired(owners, inOrder))
    failures.set(writes, failures.get(writes) ?? failureIn(result));
  return batch.map((writes) => failures.get(writes));
}

async function sendInTurn(
  client: ReltioClient,
  writes: Writes,
  deadline: number,
): Promise<Failed | undefined> {
  for (const { route, json } of writes) {
    if (!route) continue;
    const answer = await attempt(() =>
      client.call({ ...route, body: Buffer.from(json), writes: true, deadline }),
    );
    if (isFailed(answer)) {
      const { failure } = answer;
      return failure.kind === 'permanent' || failure.code === NOT_FOUND ? refused(failure) : answer;
    }
    // The form of these answers is not documented, so only a plain refusal counts as one.
    const failure = z.array(itemResultSchema).safeParse([answer].flat()).data?.map(failureIn).find(Boolean);
    if (failure) return failure;
  }
  return undefined;
}
