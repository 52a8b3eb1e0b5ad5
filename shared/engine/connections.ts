import type { Books } from './books.ts';
import { Cached } from './cached.ts';
import type { Catalog } from './connector.ts';
import { FailureError, PAUSED, UNKNOWN_SYNC } from './failure.ts';
import { type Hash, keyedHash } from './hash.ts';
import type { Passage } from './passage.ts';
import type { SecretReader } from './secrets.ts';
import type { Source } from './source.ts';
import type { Target } from './target.ts';

/** A worker's connections, kept between invocations for their tokens and schemas. */
export class Connections {
  readonly target: Target;
  readonly #catalog: Catalog;
  readonly #secrets: SecretReader;
  readonly #sources = new Map<string, Source>();
  readonly #hash: Cached<Hash>;

  constructor(catalog: Catalog, target: string, secrets: SecretReader, hashKeySecret: string) {
    this.target = catalog.connectTarget(target, secrets);
    this.#catalog = catalog;
    this.#secrets = secrets;
    this.#hash = new Cached(async () => keyedHash(await secrets(hashKeySecret)));
  }

  /** Opens each sync at most once, whether or not that works. */
  forInvocation(books: Books, deadline: number): (sync: string) => Promise<Passage> {
    const opened = new Map<string, Promise<Passage>>();
    return (sync) => {
      const passage = opened.get(sync) ?? this.#open(sync, books, deadline);
      opened.set(sync, passage);
      return passage;
    };
  }

  async #open(name: string, books: Books, deadline: number): Promise<Passage> {
    const sync = this.#catalog.syncs.get(name);
    if (!sync) throw new FailureError(UNKNOWN_SYNC);
    if (sync.mode === 'paused') {
      throw new FailureError(PAUSED);
    }
    const { connection } = sync.from;
    const source = this.#sources.get(connection) ?? this.#catalog.connectSource(connection, this.#secrets);
    this.#sources.set(connection, source);

    const hash = await this.#hash.get(deadline);
    const opening = [source.open(sync, deadline, hash), this.target.open(sync, deadline)] as const;
    await Promise.allSettled(opening);
    return { sync, hash, books, reader: await opening[0], destination: await opening[1] };
  }
}
