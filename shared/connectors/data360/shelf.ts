import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { type CarriedRow, rowSchema } from '../../engine/rows/row.ts';
import { sum } from '../../engine/sum.ts';
import type { Bucket } from '../../files/bucket.ts';

/** The sync, the source key, the row's id and the write's ticket. */
const receiptSchema = z.tuple([z.string(), z.string(), z.string(), z.string()]);
export type Receipt = z.output<typeof receiptSchema>;

/** A write that awaits its check. A source row that cannot be read again is kept, so that a lost one can be replayed. */
export interface Slip {
  readonly receipt: Receipt;
  readonly row?: CarriedRow | undefined;
}

const slipsSchema = z.array(z.object({ receipt: receiptSchema, row: rowSchema.optional() }));

/** Rows that wait for a bulk job, as CSV. */
export const stagedSchema = z.object({
  v: z.literal(1),
  header: z.string(),
  lines: z.string(),
  slips: slipsSchema,
});

/** Writes that the service has taken, and a query has yet to see. */
export const sentSchema = z.object({
  v: z.literal(1),
  slips: slipsSchema,
  /** A query has missed them once. */
  isMissed: z.boolean().optional(),
});

/** What the scheduled work remembers of an object. Nothing else writes it. */
export const tendingSchema = z.object({
  v: z.literal(1),
  /** `parcels` are the staged ones in the job, and are given once all are uploaded. */
  job: z.object({ id: z.string(), parcels: z.array(z.string()), pollAt: z.number() }).optional(),
  jobStartedAt: z.number().default(0),
  jobEndedAt: z.number().default(0),
  failedJobs: z.int().default(0),
  /** When a job was asked for with no answer. It may exist, and would block the object. */
  unansweredAt: z.number().optional(),
  /** When the staged rows were last written anew. */
  renewedAt: z.number().default(0),
  checkAt: z.number().default(0),
  /** When each query of the last hour's checks was made. */
  queriedAt: z.array(z.number()).default([]),
});
export type Tending = z.output<typeof tendingSchema>;

/** An object in the bucket. Its name says when it was made, and how many rows it has. */
export interface Parcel {
  readonly key: string;
  readonly name: string;
  readonly at: number;
  readonly count: number;
}

type Lane = 'staged' | 'sent';

/** The bucket expires what no sync looks after any more, since it holds customers' values. */
export const SHELVES = { prefix: 'data360/', expiryDays: 14 };
/** So no row that is looked after gets older than twice this. */
const RENEWAL_MS = 4 * 86_400_000;

export function prefixOf(connection: string): string {
  return `${SHELVES.prefix}${connection}/`;
}

export function newParcelName(at: number, count: number): string {
  return `${at}-${count}-${randomBytes(6).toString('hex')}`;
}

/** One object's folder in the stack's bucket. */
export class Shelf {
  readonly bucket: Bucket;
  readonly #folder: string;

  constructor(bucket: Bucket, connection: string, object: string) {
    this.bucket = bucket;
    this.#folder = `${prefixOf(connection)}${object}/`;
  }

  /** Oldest first. */
  async list(lane: Lane): Promise<Parcel[]> {
    return (await this.bucket.list(`${this.#folder}${lane}/`)).map((key) => {
      const name = key.slice(key.lastIndexOf('/') + 1);
      const [at, count] = name.split('-');
      return { key, name, at: Number(at), count: Number(count) };
    });
  }

  stage(name: string, staged: Omit<z.output<typeof stagedSchema>, 'v'>): Promise<void> {
    return this.bucket.writeJson(`${this.#folder}staged/${name}`, { v: 1, ...staged });
  }

  async noteSent(slips: readonly Slip[], isMissed?: boolean): Promise<void> {
    if (slips.length === 0) return;
    const name = newParcelName(Date.now(), slips.length);
    await this.bucket.writeJson(`${this.#folder}sent/${name}`, { v: 1, slips, isMissed });
  }

  /** Keeps rows that wait long, as through a pause, from expiring. */
  async renew(tending: Tending): Promise<void> {
    if (Date.now() < tending.renewedAt + RENEWAL_MS) return;
    for (const { key, at } of await this.list('staged')) {
      const rows = Date.now() > at + RENEWAL_MS && (await this.bucket.readJson(key, stagedSchema));
      if (rows) await this.bucket.writeJson(key, rows);
    }
    await this.saveTending(Object.assign(tending, { renewedAt: Date.now() }));
  }

  async readTending(): Promise<Tending> {
    return (
      (await this.bucket.readJson(`${this.#folder}tending`, tendingSchema)) ?? tendingSchema.parse({ v: 1 })
    );
  }

  saveTending(tending: Tending): Promise<void> {
    return this.bucket.writeJson(`${this.#folder}tending`, tending);
  }
}

export function rowsIn(parcels: readonly Parcel[]): number {
  return sum(parcels.map(({ count }) => count));
}
