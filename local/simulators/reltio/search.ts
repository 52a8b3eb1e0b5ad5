import * as z from 'zod';
import type { VendorResponse } from '../server.ts';
import { type Call, jsonBody, ok } from './call.ts';
import type { ReadApi } from './read-api.ts';
import { parseOrRefuse, Refusal } from './refusal.ts';
import type { Switches } from './settings.ts';
import type { Tenant } from './tenant.ts';

const searchBody = z.object({
  filter: z.string(),
  select: z.string().optional(),
  max: z.int().min(1).max(200).default(50),
  activeness: z.enum(['active', 'all']).default('active'),
});

interface Parts {
  readonly tenant: Tenant;
  readonly reads: ReadApi;
  readonly switches: Switches;
}

/** Of Reltio's filters it has one, `in(crosswalks.value,'A,B')`, which ignores case. */
export function search({ tenant, reads, switches }: Parts, call: Call): VendorResponse {
  if (switches.search === 'forbidden')
    throw new Refusal('forbidden', 'This endpoint is forbidden for the user.', 403);
  const { filter, select, max, activeness } = parseOrRefuse(searchBody, jsonBody(call));
  const list = /^in\(crosswalks\.value,'([^']*)'\)$/.exec(filter)?.[1];
  if (list === undefined) throw new Refusal('other', 'The simulator does not have this filter.');
  if (switches.search === 'behind') return ok('[]');
  const values = new Set(list.toLowerCase().split(','));
  const found = tenant
    .all()
    .filter(({ crosswalks }) => crosswalks.some(({ value }) => values.has(value.toLowerCase())))
    .filter((entity) => activeness === 'all' || tenant.golden(entity).endDate === undefined)
    .take(max)
    .map(reads.serializer(select?.split(',')))
    .toArray();
  return ok(`[${found.join()}]`, found.length);
}
