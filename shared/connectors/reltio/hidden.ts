import { type Failed, failed } from '../../engine/failure.ts';
import { type Attributes, attributeOfUri } from './attributes.ts';
import { type Entity, isLive } from './entity.ts';
import { type Members, typeAt } from './model.ts';
import type { Subscription } from './subscription.ts';

type Path = readonly string[];
type Wanted = Pick<Subscription, 'typeUri' | 'paths' | 'isOwn'>;

/** What the tenant's batched reads have been seen to do. It is kept from turn to turn. */
interface Batches {
  serveHidden: boolean;
}

function hasValueAt(attributes: Attributes, path: Path, depth = 0): boolean {
  const values = attributes.get(path[depth] ?? '') ?? [];
  if (depth === path.length - 1) return values.length > 0;
  return values.some(({ value }) => typeof value === 'object' && hasValueAt(value, path, depth + 1));
}

/** Matches `.../attributes/Phone/ID/Number/ID`. */
function uriPattern(path: Path): RegExp {
  const names = path.map((name) => name.replace(/\W/g, '\\$&'));
  return new RegExp(`/attributes/${names.join('/[^/]+/')}/`);
}

/**
 * Notices values that Reltio has but did not serve. They would read as null, and a callback would erase
 * them. `_byUris` is not documented to honour `sendHidden`, while a single GET is.
 */
export class HiddenValues {
  readonly #subscription: Wanted;
  readonly #read: readonly { path: Path; pattern: RegExp }[];
  /** The read paths that the model calls hidden. */
  readonly #hidden: readonly Path[];
  readonly #batches: Batches;

  constructor(subscription: Wanted, members: Members | undefined, batches: Batches) {
    this.#batches = batches;
    this.#subscription = subscription;
    this.#read = subscription.paths.map((path) => ({ path, pattern: uriPattern(path) }));
    this.#hidden = subscription.paths.filter((path) => typeAt(members, path)?.hidden);
  }

  noteBatched({ attributes, type }: Entity): void {
    if (type !== this.#subscription.typeUri) return;
    this.#batches.serveHidden ||= this.#hidden.some((path) => hasValueAt(attributes, path));
  }

  /** For an entity from a batch. If so, it has to be read alone. */
  mayBeMissingFrom(entity: Entity): boolean {
    const { attributes, crosswalks, type } = entity;
    if (type !== this.#subscription.typeUri) return false;
    const isUnproven = this.#hidden.length > 0 && !this.#batches.serveHidden;
    if (isUnproven || this.#unservedPath(entity)) return true;
    return crosswalks
      .filter(this.#subscription.isOwn)
      .some((own) => own.attributes?.some((uri) => !attributes.has(attributeOfUri(uri))));
  }

  /** For an entity that was read alone. */
  findWithheld(entity: Entity): Failed | undefined {
    const name = entity.type === this.#subscription.typeUri && this.#unservedPath(entity)?.join('.');
    if (!name) return undefined;
    const message = `The entity's crosswalks list a value of ${name} that Reltio did not serve. Let the client read it.`;
    return failed({ kind: 'transient', code: 'WITHHELD', message });
  }

  #unservedPath({ attributes, crosswalks }: Entity): Path | undefined {
    const isListed = (pattern: RegExp) =>
      crosswalks.some((one) => isLive(one) && one.attributes?.some((uri) => pattern.test(uri)));
    return this.#read.find(({ path, pattern }) => !hasValueAt(attributes, path) && isListed(pattern))?.path;
  }
}
