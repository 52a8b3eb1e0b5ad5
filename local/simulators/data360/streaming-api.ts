import * as z from 'zod';
import type { VendorResponse } from '../server.ts';
import { type Call, checked, jsonBody, RateWindow, Refusal, type Route } from './call.ts';
import { keepDigits, readRecord, type SentRecord } from './sent-record.ts';
import type { Stream } from './stream.ts';
import type { Tenant } from './tenant.ts';

const dataSchema = z.strictObject({ data: z.array(z.record(z.string(), z.unknown())).min(1) });
const idsSchema = z.strictObject({ ids: z.array(z.string().min(1)).min(1) });
const ACCEPTED = { status: 202, body: { accepted: true } };

export class StreamingApi {
  readonly routes: readonly Route[] = [
    ['POST /ingest/sources/*/*', 'upsert', (call) => this.#upsert(call)],
    ['DELETE /ingest/sources/*/*', 'delete', (call) => this.#delete(call)],
    ['POST /ingest/sources/*/*/actions/test', 'test', (call) => this.#test(call)],
  ];

  readonly #tenant: Tenant;
  readonly #second = new RateWindow(1000);

  constructor(tenant: Tenant) {
    this.#tenant = tenant;
  }

  #admit({ parts: [source = '', object = ''], body }: Call): Stream {
    const { clock, limits, switches } = this.#tenant;
    this.#second.take(clock.now(), limits.requestsPerSecond);
    if (body.length > switches.maxBodyBytes)
      throw new Refusal(switches.oversizeStatus, 'The request body is larger than 200 KB');
    return this.#tenant.writableStream(source, object);
  }

  #read(call: Call, stream: Stream, isTest: boolean) {
    const { data } = jsonBody(call, dataSchema, keepDigits);
    return data.map((record) => ({ record, ...readRecord(record, stream, this.#tenant.switches, isTest) }));
  }

  #upsert(call: Call): VendorResponse {
    const stream = this.#admit(call);
    const rows = this.#read(call, stream, false);
    if (this.#tenant.switches.badRows === 'refused') this.#refuseFaults(rows);
    for (const { key, faults } of rows) if (faults.length > 0) stream.drop(key, faults);
    stream.enqueue(rows.flatMap(({ change }) => change ?? []));
    return { ...ACCEPTED, records: rows.length };
  }

  #test(call: Call): VendorResponse {
    const rows = this.#read(call, this.#admit(call), true);
    this.#refuseFaults(rows);
    return { status: this.#tenant.switches.testSuccessStatus, records: rows.length };
  }

  #delete(call: Call): VendorResponse {
    const stream = this.#admit(call);
    const listed = call.url.searchParams.get('ids')?.split(',');
    const { ids } = listed ? checked(idsSchema, { ids: listed }) : jsonBody(call, idsSchema);
    const { idsPerDelete } = this.#tenant.limits;
    if (ids.length > idsPerDelete)
      throw new Refusal(400, `A request may delete ${idsPerDelete} records at most`);
    stream.enqueue(ids.map((key) => ({ key })));
    return { ...ACCEPTED, records: ids.length };
  }

  #refuseFaults(rows: readonly { record: SentRecord; faults: readonly string[] }[]): void {
    const validationReport = rows
      .filter(({ faults }) => faults.length > 0)
      .map(({ record, faults }) => {
        const reordered = Object.fromEntries(Object.entries(record).reverse());
        const echo = this.#tenant.switches.reportsRecordsAsText ? JSON.stringify(reordered) : reordered;
        return { record: echo, causingExceptions: faults };
      });
    if (validationReport.length === 0) return;
    const message = 'Bad Request: JSON is properly formatted but has a mismatch with Schema.';
    throw new Refusal(400, message, { details: { validationReport } });
  }
}
