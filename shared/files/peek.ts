/** Takes chunks until they have `least` items or end. `rest` gives those that follow. */
export async function peek<Chunk extends { length: number }>(
  chunks: AsyncIterable<Chunk>,
  least: number,
): Promise<{ head: Chunk[]; rest: AsyncIterable<Chunk> }> {
  const iterator = chunks[Symbol.asyncIterator]();
  const head: Chunk[] = [];
  for (let length = 0; length < least; ) {
    const next = await iterator.next();
    if (next.done) break;
    head.push(next.value);
    length += next.value.length;
  }
  return { head, rest: { [Symbol.asyncIterator]: () => iterator } };
}

export async function* joined<Chunk>(first: Chunk, rest: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
  try {
    yield first;
    yield* rest;
  } finally {
    // A reader that stops at the first chunk must still let go of what is behind the rest.
    await rest[Symbol.asyncIterator]().return?.();
  }
}
