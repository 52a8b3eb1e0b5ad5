import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Clock } from '../../clock.ts';
import type { VendorResponse } from '../server.ts';
import { type Call, jsonBody, ok, queryList } from './call.ts';
import type { Collection } from './entity.ts';
import type { ReadApi } from './read-api.ts';
import { parseOrRefuse, Refusal } from './refusal.ts';
import { parseFilter } from './scan-filter.ts';
import type { Switches } from './settings.ts';
import type { Tenant } from './tenant.ts';

const cursorLifeMs = 86_400_000;
const mostRelations = 2000;

const scanQuery = z.object({
  filter: z.string().optional(),
  max: z.coerce.number().int().min(1).default(100),
  activeness: z.enum(['active', 'all']).default('active'),
});
const scanBody = z.object({ cursor: z.object({ value: z.string() }) });

interface Scan {
  /** What matched when the scan began. */
  readonly ids: readonly string[];
  served: number;
  readAt: number;
}

/** `_scan` of entities and of relations. */
export class Scans {
  readonly #reads: ReadApi;
  readonly #switches: Switches;
  readonly #clock: Clock;
  readonly #cursors = new Map<string, { readonly scan: Scan; readonly offset: number }>();

  constructor(reads: ReadApi, switches: Switches, clock: Clock) {
    this.#reads = reads;
    this.#switches = switches;
    this.#clock = clock;
  }

  answer(call: Call, store: Tenant, collection: Collection): VendorResponse {
    const { scanMaximum, scanExcess, scanCursor, scanEnd } = this.#switches;
    const query = parseOrRefuse(scanQuery, Object.fromEntries(call.url.searchParams));
    const most = collection === 'entities' ? scanMaximum : mostRelations;
    if (query.max > most && scanExcess === 'refused')
      throw new Refusal('other', `max may be ${most} at most.`);
    const { scan, offset } = call.body.length > 0 ? this.#find(call) : this.#begin(query, store, collection);
    const from = scanCursor === 'repeats' ? offset : scan.served;
    const ids = scan.ids.slice(from, from + Math.min(query.max, most));
    [scan.served, scan.readAt] = [from + ids.length, this.#clock.now()];
    const value = randomUUID();
    this.#cursors.set(value, { scan, offset: scan.served });

    const select = queryList(call, 'select');
    const serialize = this.#reads.serializer(select, queryList(call, 'options'));
    const objects = ids.map((id) => {
      const object = select?.join() === 'uri' ? undefined : store.find(id);
      return object
        ? serialize(object)
        : JSON.stringify({ [this.#switches.entityUriKey]: `${collection}/${id}` });
    });
    const list = ids.length === 0 && scanEnd === 'absent' ? '' : `,"objects":[${objects.join()}]`;
    return ok(`{"cursor":{"value":"${value}"}${list}}`, ids.length);
  }

  #begin({ filter, activeness }: z.output<typeof scanQuery>, store: Tenant, collection: Collection) {
    if (filter === undefined) throw new Refusal('other', 'The first call of a scan needs a filter.');
    const matches = parseFilter(filter, collection);
    const ids = store
      .all()
      .filter((one) => matches(one) && (activeness === 'all' || store.golden(one).endDate === undefined))
      .map(({ id }) => id)
      .toArray();
    return { scan: { ids, served: 0, readAt: 0 }, offset: 0 };
  }

  #find(call: Call) {
    const cursor = this.#cursors.get(parseOrRefuse(scanBody, jsonBody(call)).cursor.value);
    if (cursor && this.#clock.now() < cursor.scan.readAt + cursorLifeMs) return cursor;
    throw new Refusal('other', 'The cursor is unknown, or has expired.');
  }
}
