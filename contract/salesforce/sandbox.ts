import * as z from 'zod';
import {
  bodyOf,
  type SalesforceClient,
  type SubResult,
  type Subrequest,
} from '../../shared/connectors/salesforce/client.ts';
import { rowsSchema } from '../../shared/connectors/salesforce/collections.ts';
import { classifyRecordError } from '../../shared/connectors/salesforce/errors.ts';
import { fullId } from '../../shared/connectors/salesforce/ids.ts';
import { Lookups, quote, type Row } from '../../shared/connectors/salesforce/lookups.ts';
import { batchesOf } from '../../shared/engine/calls/batches.ts';
import { parseAnswer } from '../../shared/engine/calls/http.ts';
import { FailureError, isFailed } from '../../shared/engine/failure.ts';
import type { Check, Observation, Probe } from '../check.ts';

/** The objects that checks create, each with the field that holds the mark. */
const NAME_FIELDS = { Contact: 'LastName', Account: 'Name' } as const;
export type StockObject = keyof typeof NAME_FIELDS;

export const COLLECTION = '/composite/sobjects';
export const MOST_RECORDS = 200;

export interface Org {
  /** It overrides duplicate rules that alert, since the checks' records are much alike. */
  readonly client: SalesforceClient;
  /** It overrides none. */
  readonly strictClient: SalesforceClient;
  /** An external id that the config names. */
  readonly key: { readonly object: StockObject; readonly field: string } | undefined;
}

export interface OrgCheck extends Omit<Check, 'run'> {
  run(sandbox: Sandbox): Promise<Observation>;
}

export function collection(method: 'POST' | 'PATCH', records: readonly object[], path = ''): Subrequest {
  return { method, path: COLLECTION + path, body: { allOrNone: false, records } };
}

/** `saved` or an error's code for each record, or the one code of a request that was refused whole. */
export function codesOf(part: SubResult): string[] {
  if (isFailed(part) && part.failure.kind !== 'outage') return [part.failure.code];
  const rows = parseAnswer('Salesforce', rowsSchema, bodyOf(part));
  return rows.map((row) => (row.success ? 'saved' : row.errors[0].code));
}

/** Throws unless every record was saved. */
export function savedIds(part: SubResult): string[] {
  return parseAnswer('Salesforce', rowsSchema, bodyOf(part)).map((row) => {
    if (row.success) return row.id;
    throw new FailureError(classifyRecordError(row.errors[0]));
  });
}

/** The records of one probe. */
export class Sandbox {
  readonly org: Org;
  readonly probe: Probe;
  readonly #drafted = new Set<StockObject>();

  constructor(org: Org, probe: Probe) {
    this.org = org;
    this.probe = probe;
  }

  /** A marked record to send. Whatever becomes of it is removed. */
  draft(label: string, fields: object = {}, object: StockObject = 'Contact'): object {
    const { mark } = this.probe;
    if (!this.#drafted.has(object)) {
      const what = `${object} records whose ${NAME_FIELDS[object]} starts with ${mark}`;
      this.probe.cleanUp(what, (deadline) => this.#removeAll(object, deadline));
    }
    this.#drafted.add(object);
    return { attributes: { type: object }, [NAME_FIELDS[object]]: mark + label, ...fields };
  }

  /** Inside a composite call, as a worker sends it. */
  async send(request: Subrequest, client = this.org.client): Promise<SubResult> {
    const parts = await client.composite([request], this.probe.deadline(), true);
    return parseAnswer('Salesforce', z.tuple([z.custom<SubResult>()]), parts)[0];
  }

  async create(...drafts: object[]): Promise<string[]> {
    return savedIds(await this.send(collection('POST', drafts)));
  }

  async delete(id: string): Promise<void> {
    savedIds(await this.send({ method: 'DELETE', path: `${COLLECTION}?ids=${id}` }));
  }

  /** In the recycle bin or not. */
  async read(
    id: string,
    fields: readonly string[],
    object: StockObject = 'Contact',
  ): Promise<Row | undefined> {
    const lookups = this.#lookups(object, this.probe.deadline());
    return (await lookups.query(fields, [`Id = ${quote(id)}`], 'queryAll')).flat()[0];
  }

  #lookups(object: StockObject, deadline: number): Lookups {
    return new Lookups(this.org.client, { object, field: () => undefined, recordId: fullId }, deadline);
  }

  async #removeAll(object: StockObject, deadline: number): Promise<void> {
    const { client } = this.org;
    const { userId } = await client.identity(deadline);
    const where = `${NAME_FIELDS[object]} LIKE '${this.probe.mark}%' AND CreatedById = ${quote(userId)}`;
    const rows = (await this.#lookups(object, deadline).query([], [where])).flat();
    const answers: SubResult[] = [];
    for (const batch of batchesOf(rows, MOST_RECORDS)) {
      const path = `${COLLECTION}?ids=${batch.map(({ Id }) => Id)}`;
      answers.push(await client.single({ method: 'DELETE', path }, deadline, true));
    }
    for (const answer of answers) savedIds(answer);
  }
}
