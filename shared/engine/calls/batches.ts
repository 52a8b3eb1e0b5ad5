/** Splits items, in order, into runs of at most `most`. */
export function batchesOf<Item>(items: readonly Item[], most: number): Item[][] {
  return batchesWithin(items, [{ most, weigh: () => 1 }]);
}

export interface Limit<Item> {
  readonly most: number;
  weigh(item: Item): number;
}

/** Splits items, in order, into runs within every limit. An item over a limit gets a run of its own. */
export function batchesWithin<Item>(items: readonly Item[], limits: readonly Limit<Item>[]): Item[][] {
  const batches: Item[][] = [];
  let batch: Item[] = [];
  let totals: number[] = [];
  for (const item of items) {
    const weights = limits.map((limit) => limit.weigh(item));
    totals = weights.map((weight, index) => weight + (totals[index] ?? 0));
    if (batch.length > 0 && limits.some((limit, index) => (totals[index] ?? 0) > limit.most)) {
      batches.push(batch);
      batch = [];
      totals = weights;
    }
    batch.push(item);
  }
  return batch.length > 0 ? [...batches, batch] : batches;
}

/** Pairs each input with the result at its position. */
export function paired<Item, Result>(items: readonly Item[], results: readonly Result[]): [Item, Result][] {
  if (items.length !== results.length)
    throw new Error(`${results.length} results for ${items.length} items.`);
  return items.map((item, index) => [item, results[index] as Result]);
}

/** Like `Promise.all`, but no task is still running when it rejects: none may outlive its invocation. */
export function allFinished<Results extends unknown[]>(
  tasks: readonly [...{ [Place in keyof Results]: Promise<Results[Place]> }],
): Promise<Results>;
export function allFinished<Result>(tasks: Iterable<Promise<Result>>): Promise<Result[]>;
export async function allFinished<Result>(tasks: Iterable<Promise<Result>>): Promise<Result[]> {
  const all = [...tasks];
  await Promise.allSettled(all);
  return Promise.all(all);
}
