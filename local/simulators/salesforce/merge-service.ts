import * as z from 'zod';
import type { VendorResponse } from '../server.ts';
import { RecordRefusal, resultOrRefusal } from './errors.ts';
import { mergeRecords } from './merge.ts';
import { type ApiRequest, allowMethods, parseBody } from './request.ts';

export interface MergeServiceControls {
  /** While set, each merge gets `success: false` with this message. */
  refusal: string | undefined;
  /** Which of the sorted ids wins. The service decides, not its caller. */
  keeps: 'first' | 'last';
}

const mergeSchema = z.strictObject({
  type: z.string(),
  ids: z
    .array(z.string())
    .min(2)
    .refine((ids) => String(ids) === String(ids.toSorted()), 'The ids must be in ascending order.'),
});

function failure(message: string): VendorResponse {
  return { status: 200, body: { success: false, message } };
}

/** Stands in for an Apex class that an org's own developers write. It merges any object, in any number. */
export function serveMergeService(
  request: Pick<ApiRequest, 'call' | 'method' | 'body'>,
  { refusal, keeps }: MergeServiceControls,
): VendorResponse {
  allowMethods(request, 'GET', 'POST');
  if (request.method === 'GET') return { status: 200, body: { success: true } };
  const { type, ids } = parseBody(request, mergeSchema);
  if (refusal !== undefined) return failure(refusal);
  const table = request.call.org.table(type);
  if (!table) return failure(`sObject type '${type}' is not supported.`);
  const [Id] = ids.splice(keeps === 'first' ? 0 : -1, 1);
  const merged = resultOrRefusal(() => mergeRecords(request.call, { table, master: { Id }, loserIds: ids }));
  if (merged instanceof RecordRefusal) return failure(merged.message);
  const body = { success: true, winnerId: merged.id, loserIds: merged.mergedIds };
  return { status: 200, body, records: ids.length + 1 };
}
