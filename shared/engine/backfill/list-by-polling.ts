import { FailureError, isFailed, OUT_OF_TIME } from '../failure.ts';
import type { KeyPage, PollPage } from '../source.ts';

/** A poll from a checkpoint of its own is a list. A poll stops by itself when its deadline is near. */
export async function* asList(pages: AsyncIterable<PollPage>): AsyncGenerator<KeyPage> {
  for await (const page of pages) {
    if (isFailed(page)) throw new FailureError(page.failure);
    yield { records: page.records, cursor: page.isLast ? undefined : page.checkpoint };
    if (page.isLast) return;
  }
  throw new FailureError(OUT_OF_TIME);
}
