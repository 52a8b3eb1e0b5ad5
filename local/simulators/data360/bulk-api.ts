import * as z from 'zod';
import type { VendorResponse } from '../server.ts';
import {
  type Call,
  conflict,
  jsonBody,
  parameters,
  RateWindow,
  Refusal,
  type Route,
  requireContentType,
} from './call.ts';
import { Job } from './job.ts';
import type { Tenant } from './tenant.ts';

const createSchema = z.strictObject({
  object: z.string(),
  sourceName: z.string(),
  operation: z.enum(['upsert', 'delete']),
});
const patchSchema = z.strictObject({ state: z.enum(['UploadComplete', 'Aborted']) });
const listSchema = z.object({
  limit: z.coerce.number().int().min(1).max(100).default(20),
  offset: z.coerce.number().int().min(0).default(0),
  states: z.string().optional(),
});

const microseconds = (time: number) => new Date(time).toISOString().replace('Z', '000Z');

function jobJson({ id, stream, operation, createdAt, closedAt, state }: Job) {
  return {
    id,
    object: stream.settings.object,
    operation,
    sourceName: stream.connector.sourceName,
    createdById: '005xx0000000001AAA',
    createdDate: microseconds(createdAt),
    systemModstamp: closedAt === undefined ? '' : microseconds(closedAt),
    state,
    contentType: 'CSV',
    apiVersion: 'v1',
    contentUrl: state === 'Open' ? `/api/v1/ingest/jobs/${id}/batches` : null,
    retries: state === 'InProgress' ? 0 : null,
    totalProcessingTime: state === 'InProgress' ? 0 : null,
  };
}

export class BulkApi {
  readonly routes: readonly Route[] = [
    ['POST /ingest/jobs', 'createJob', (call) => this.#create(call)],
    ['GET /ingest/jobs', 'job', (call) => this.#list(call)],
    ['GET /ingest/jobs/*', 'job', (call) => ({ status: 200, body: jobJson(this.#jobOf(call)) })],
    ['PUT /ingest/jobs/*/batches', 'upload', (call) => this.#upload(call)],
    ['PATCH /ingest/jobs/*', 'job', (call) => this.#patch(call)],
    ['DELETE /ingest/jobs/*', 'job', (call) => this.#delete(call)],
  ];
  /** Every job that was created, oldest first. */
  readonly jobs: Job[] = [];

  readonly #tenant: Tenant;
  readonly #hour = new RateWindow(3_600_000);

  constructor(tenant: Tenant) {
    this.#tenant = tenant;
  }

  #count(): void {
    this.#hour.take(this.#tenant.clock.now(), this.#tenant.limits.jobsPerHour);
  }

  #visibleJobs(): Job[] {
    if (this.#tenant.switches.bulkLimitCounts === 'requests') this.#count();
    return this.jobs.filter((job) => !job.isDeleted);
  }

  #jobOf({ parts: [id] }: Call): Job {
    const job = this.#visibleJobs().find((one) => one.id === id);
    if (!job) throw new Refusal(404, `No job ${id}`);
    return job;
  }

  #create(call: Call): VendorResponse {
    const { object, sourceName, operation } = jsonBody(call, createSchema);
    const stream = this.#tenant.writableStream(sourceName, object);
    if (stream.job?.isUnfinished) throw conflict();
    if (this.jobs.filter((job) => job.isUnfinished).length >= this.#tenant.limits.jobsAtOnce)
      throw new Refusal(429, 'Too many jobs at once');
    this.#count();
    const job = new Job(this.#tenant, stream, operation);
    this.jobs.push(job);
    return { status: 201, body: jobJson(job) };
  }

  #list(call: Call): VendorResponse {
    const { limit, offset, states } = parameters(call, listSchema);
    const jobs = this.#visibleJobs().filter(({ state }) => states?.split(',').includes(state) ?? true);
    return { status: 200, body: { data: jobs.slice(offset, offset + limit).map(jobJson) } };
  }

  #upload(call: Call): VendorResponse {
    const { limits, switches } = this.#tenant;
    const job = this.#jobOf(call);
    if (switches.bulkLimitCounts === 'uploads') this.#count();
    requireContentType(call, 'text/csv');
    if (job.state !== 'Open') throw conflict();
    if (call.body.length > limits.bytesPerFile)
      throw new Refusal(switches.oversizeStatus, 'The file is too large');
    if (job.files >= limits.filesPerJob) throw new Refusal(400, 'The job has too many files');
    job.upload(call.body);
    return { status: switches.uploadStatus, body: { accepted: true } };
  }

  #patch(call: Call): VendorResponse {
    const job = this.#jobOf(call);
    const { state } = jsonBody(call, patchSchema);
    if (state === 'UploadComplete' && job.state === 'Open') job.close();
    else if (state === 'Aborted' && (job.state === 'Open' || job.state === 'UploadComplete')) job.end(state);
    else throw conflict();
    return { status: 200, body: jobJson(job) };
  }

  #delete(call: Call): VendorResponse {
    const job = this.#jobOf(call);
    if (job.state === 'Open' || job.state === 'InProgress') throw conflict();
    job.delete();
    return { status: 204 };
  }
}
