import * as z from 'zod';
import type { Json } from '../../local/aws/call.ts';
import { TABLE } from '../../shared/engine/stack/resources.ts';
import { sum } from '../../shared/engine/sum.ts';

const WRITE_UNIT_BYTES = 1024;
const READ_UNIT_BYTES = 4096;
/** What DynamoDB adds to each item that it stores. */
const STORED_OVERHEAD_BYTES = 100;

const { parkedIndex } = TABLE;
const INDEXED = [TABLE.partitionKey, TABLE.sortKey, parkedIndex.partitionKey, ...parkedIndex.projected];

const item = z.record(z.string(), z.object({ S: z.string().optional(), N: z.string().optional() }));
type Item = z.output<typeof item>;

const batchGet = z.record(z.string(), z.object({ Keys: z.array(item) }));
const batchWrite = z.record(
  z.string(),
  z.array(
    z.union([
      z.object({ PutRequest: z.object({ Item: item }) }),
      z.object({ DeleteRequest: z.object({ Key: item }) }),
    ]),
  ),
);

function bytesOf(row: Item = {}): number {
  const attributes = Object.entries(row).map(
    ([name, { S, N = '' }]) =>
      name.length + (S === undefined ? Math.ceil(N.length / 2) + 1 : Buffer.byteLength(S)),
  );
  return sum(attributes);
}

function unitsOf(bytes: number, unitBytes: number): number {
  return Math.max(1, Math.ceil(bytes / unitBytes));
}

function nameOf({ pk, sk }: Item): string {
  return JSON.stringify([pk?.S, sk?.S]);
}

/** An index entry that moves is deleted and put. One that changes is put. Each is under 1 KB. */
function indexUnitsOf(before: Item = {}, after: Item = {}): number {
  const lanes = [before, after].flatMap((row) => row[parkedIndex.partitionKey]?.S ?? []);
  if (lanes[0] !== lanes[1]) return lanes.length;
  const isChanged = INDEXED.some((name) => JSON.stringify(before[name]) !== JSON.stringify(after[name]));
  return lanes.length > 0 && isChanged ? 1 : 0;
}

/** DynamoDB's units for each call. A write is billed by the larger of the old and the new item, so it keeps them. */
export class TableUnits {
  readonly #rows = new Map<string, Item>();

  get storedBytes(): number {
    return sum([...this.#rows.values()].map((row) => bytesOf(row) + STORED_OVERHEAD_BYTES));
  }

  /** The answer to an `UpdateItem` must hold the new item. */
  of(action: string, input: Json, answer: Json): { reads: number } | { writes: number } {
    switch (action) {
      case 'GetItem':
        return { reads: this.#read(item.parse(input.Key)) };
      case 'BatchGetItem': {
        const keys = Object.values(batchGet.parse(input.RequestItems)).flatMap(({ Keys }) => Keys);
        return { reads: sum(keys.map((key) => this.#read(key))) };
      }
      case 'Query': {
        const bytes = sum(z.array(item).parse(answer.Items).map(bytesOf));
        return { reads: unitsOf(bytes, READ_UNIT_BYTES) / (input.ConsistentRead ? 1 : 2) };
      }
      case 'PutItem':
      case 'UpdateItem': {
        const row = item.parse(input.Item ?? answer.Attributes);
        return { writes: this.#write(row, row) };
      }
      case 'BatchWriteItem': {
        const units = Object.values(batchWrite.parse(input.RequestItems))
          .flat()
          .map((one) =>
            'PutRequest' in one
              ? this.#write(one.PutRequest.Item, one.PutRequest.Item)
              : this.#write(one.DeleteRequest.Key, undefined),
          );
        return { writes: sum(units) };
      }
      default:
        throw new Error(`The benchmark cannot price dynamodb:${action}.`);
    }
  }

  #read(key: Item): number {
    return unitsOf(bytesOf(this.#rows.get(nameOf(key))), READ_UNIT_BYTES);
  }

  #write(key: Item, after: Item | undefined): number {
    const before = this.#rows.get(nameOf(key));
    if (after) this.#rows.set(nameOf(key), after);
    else this.#rows.delete(nameOf(key));
    return unitsOf(Math.max(bytesOf(before), bytesOf(after)), WRITE_UNIT_BYTES) + indexUnitsOf(before, after);
  }
}
