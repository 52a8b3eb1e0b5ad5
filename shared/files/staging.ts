import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import * as z from 'zod';
import { allFinished, batchesWithin } from '../engine/calls/batches.ts';
import { sum } from '../engine/sum.ts';
import type { Bucket } from './bucket.ts';

/** Every key falls in one slot, the same in each file and snapshot. A part is a range of slots. */
const SLOTS = 256;
export type SlotRange = readonly [from: number, to: number];
export const ALL_SLOTS: SlotRange = [0, SLOTS];

/** One object: the rows of a stretch of the input, sorted by slot. `sizes` are in bytes, from slot `first`. */
export const runSchema = z.object({ key: z.string(), first: z.int(), sizes: z.array(z.int()) });
export type Run = z.output<typeof runSchema>;

const RUN_BYTES = 4 * 2 ** 20;
const COMMA = 0x2c;
const READ_BYTES = 8 * 2 ** 20;
const [NONCE_BYTES, TAG_BYTES] = [12, 16];

/** FNV-1a, mixed once more. Stored snapshots depend on it, so it can never change. */
export function slotOf(key: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  return Math.imul(hash ^ (hash >>> 15), 0x85ebca6b) >>> 24;
}

function sizesWithin({ first, sizes }: Run, [from, to]: SlotRange): number[] {
  return sizes.slice(Math.max(0, from - first), Math.max(0, to - first));
}

/** Covers every slot with as few ranges as keep each within `mostBytes`. A larger slot stands alone. */
export function partition(runs: readonly Run[], mostBytes: number): SlotRange[] {
  const weigh = (slot: number) => sum(runs.map(({ first, sizes }) => sizes[slot - first] ?? 0));
  const slots = Array.from({ length: SLOTS }, (_, slot) => slot);
  return batchesWithin(slots, [{ most: mostBytes, weigh }]).map(([from = 0, ...more]) => [
    from,
    from + 1 + more.length,
  ]);
}

/**
 * Rows in the bucket, sharded so that any part can be read alone. Each slot of a run is sealed with
 * AES-256-GCM, so that access to the bucket does not undo a file's PGP.
 */
export class Staging {
  readonly #bucket: Bucket;
  readonly #key: Buffer;

  constructor(bucket: Bucket, secret: string) {
    this.#bucket = bucket;
    this.#key = Buffer.from(hkdfSync('sha256', secret, '', 'staged rows', 32));
  }

  /** The runs are named `prefix` and a number, so a second try replaces the first. */
  writer<Item>(prefix: string): RunWriter<Item> {
    return new RunWriter(async (slots, number) => {
      const first = slots.findIndex((rows) => rows.length > 0);
      const used = slots.slice(first, slots.findLastIndex((rows) => rows.length > 0) + 1);
      const sealed = used.map((rows) => (rows.length > 0 ? this.#seal(rows.subarray(0, -1)) : []));
      const key = `${prefix}${number}`;
      await this.#bucket.write(key, Buffer.concat(sealed.flat()));
      return { key, first, sizes: sealed.map((pieces) => sum(pieces.map(({ length }) => length))) };
    });
  }

  /** The rows of one slot come in the order in which they were written. */
  async *read<Item>(runs: readonly Run[], range: SlotRange, row: z.ZodType<Item>): AsyncGenerator<Item[]> {
    const rows = z.array(row);
    const weigh = (run: Run) => sum(sizesWithin(run, range));
    const wanted = runs.filter((run) => weigh(run) > 0);
    for (const batch of batchesWithin(wanted, [{ most: READ_BYTES, weigh }])) {
      const reads = batch.map(async (run) => {
        const start = sum(sizesWithin(run, [0, range[0]]));
        return { run, bytes: await this.#bucket.readRange(run.key, start, weigh(run)) };
      });
      for (const { run, bytes } of await allFinished(reads)) {
        let at = 0;
        for (const size of sizesWithin(run, range)) {
          if (size > 0) yield rows.parse(JSON.parse(`[${this.#unseal(bytes.subarray(at, at + size))}]`));
          at += size;
        }
      }
    }
  }

  #seal(text: Buffer): Buffer[] {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.#key, nonce);
    return [nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()];
  }

  #unseal(sealed: Buffer): string {
    const decipher = createDecipheriv('aes-256-gcm', this.#key, sealed.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
    const text = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
    decipher.final();
    return text.toString();
  }
}

/** Each slot's rows as JSON, with a comma after each. */
type SaveRun = (slots: readonly Buffer[], number: number) => Promise<Run>;

/** Holds one run's rows at a time, as bytes: as strings, they would keep the garbage collector busy. */
class RunWriter<Item> {
  readonly #save: SaveRun;
  readonly #runs: Run[] = [];
  readonly #slots = Array.from({ length: SLOTS }, () => ({ bytes: Buffer.alloc(0), used: 0 }));
  #bytes = 0;

  constructor(save: SaveRun) {
    this.#save = save;
  }

  add(at: number, row: Item): void {
    const slot = this.#slots[at];
    if (!slot) throw new RangeError(`There is no slot ${at}.`);
    const text = JSON.stringify(row);
    const needed = slot.used + 3 * text.length + 1;
    if (needed > slot.bytes.length) slot.bytes = Buffer.concat([slot.bytes], 2 * needed);
    const written = slot.bytes.write(text, slot.used);
    slot.bytes[slot.used + written] = COMMA;
    slot.used += written + 1;
    this.#bytes += written + 1;
  }

  /** To be called between batches of rows. */
  async drain(): Promise<void> {
    if (this.#bytes >= RUN_BYTES) await this.finish();
  }

  async finish(): Promise<Run[]> {
    if (this.#bytes > 0) {
      const slots = this.#slots.map(({ bytes, used }) => bytes.subarray(0, used));
      this.#runs.push(await this.#save(slots, this.#runs.length));
      for (const slot of this.#slots) {
        // A slot keeps its room for the next run, unless one key's many rows have swollen it.
        if (slot.bytes.length > (8 * RUN_BYTES) / SLOTS) slot.bytes = Buffer.alloc(0);
        slot.used = 0;
      }
      this.#bytes = 0;
    }
    return this.#runs;
  }
}
