import type { Link } from '../../engine/connector.ts';
import { type Callback, NEW_RECORD } from '../../engine/source.ts';
import type { Attributes } from './attributes.ts';
import { type Crosswalk, isLive } from './entity.ts';
import type { HeldLink, Holder } from './links.ts';
import { toPosted } from './posted.ts';
import { sourceUri } from './subscription.ts';

/** What one of our crosswalks is to hold. */
export interface Content {
  readonly attributes: Attributes;
  readonly updateDate: string;
}

/** The request for a change that cannot be posted in a batch. */
interface Route {
  readonly method: 'POST' | 'PUT' | 'DELETE';
  readonly path: string;
}

/** One item of a callback. Thousands wait at a time, so it is finished text that refers to nothing. */
export class CrosswalkWrite {
  readonly json: string;
  readonly route: Route | undefined;
  /** Set when the id is yet to come: the writes that take this one's place for certain ids. */
  readonly #exceptions: ReadonlyMap<string, CrosswalkWrite> | undefined;

  constructor(json: string, route?: Route, exceptions?: ReadonlyMap<string, CrosswalkWrite>) {
    this.json = json;
    this.route = route;
    this.#exceptions = exceptions;
  }

  withId(id: string | undefined): CrosswalkWrite | undefined {
    if (!this.#exceptions) return this;
    if (!id) return undefined;
    // The crosswalk's value is the last text in the JSON.
    const at = this.json.lastIndexOf('""');
    const json = this.json.slice(0, at) + JSON.stringify(id) + this.json.slice(at + 2);
    return this.#exceptions.get(id) ?? new CrosswalkWrite(json, this.route);
  }
}

export function writesOf({ items, newId }: Callback): CrosswalkWrite[] {
  return items.flatMap((item) => (item instanceof CrosswalkWrite && item.withId(newId)) || []);
}

const NO_EXCEPTIONS: ReadonlyMap<string, CrosswalkWrite> = new Map();

/** Under a reference value, the crosswalk's id has its relation's in front. */
export function idOfCrosswalk({ uri, URI }: Crosswalk): string | undefined {
  return /\/crosswalks\/(?:.*\.)?([\w-]+)$/.exec(uri ?? URI ?? '')?.[1];
}

/** Builds the writes for one sync's crosswalks on an entity or a relation. */
export class CrosswalkWriter {
  readonly #holder: Holder;
  readonly #link: Link;

  constructor(holder: Holder, link: Link) {
    this.#holder = holder;
    this.#link = link;
  }

  /**
   * Makes the crosswalk live. With `content`, it is overridden whole, the one documented way to take a value
   * out of it. Without, it keeps whatever it holds. `own` are the crosswalks that `id` may be one of.
   */
  link(id: string, own: readonly Crosswalk[], content?: Content, exceptions = NO_EXCEPTIONS): CrosswalkWrite {
    const known = own.filter(({ value }) => id === NEW_RECORD || value === id);
    const settings = {
      ...(content ? { updateDate: content.updateDate } : { dataProvider: false }),
      ...(known.every(isLive) ? undefined : { deleteDate: null }),
    };
    const sourceTable = id === NEW_RECORD ? undefined : known[0]?.sourceTable;
    const { json, route } = this.#write({ value: id, sourceTable }, settings, content?.attributes);
    return new CrosswalkWrite(json, route, id === NEW_RECORD ? exceptions : undefined);
  }

  end(crosswalk: Crosswalk): CrosswalkWrite {
    const { collection, id } = this.#holder;
    const deleteDate = new Date().toISOString();
    const crosswalkId = idOfCrosswalk(crosswalk);
    if (collection === 'entities' || !crosswalkId)
      return this.#write(crosswalk, { deleteDate, dataProvider: false });
    const path = `/relations/${id}/crosswalks/${crosswalkId}/deleteDate`;
    return new CrosswalkWrite(JSON.stringify({ value: deleteDate }), { method: 'PUT', path });
  }

  /** It names the object by URI and no second crosswalk, so it can neither recreate one nor undo an unmerge. */
  #write(
    { value, sourceTable }: Pick<Crosswalk, 'value' | 'sourceTable'>,
    settings: object,
    attributes?: Attributes,
  ): CrosswalkWrite {
    const { collection, id, type } = this.#holder;
    const source = {
      type: sourceUri(this.#link),
      sourceTable: sourceTable ?? (this.#link.table || undefined),
    };
    const crosswalks = [{ ...source, ...settings, value }];
    if (collection === 'relations')
      return new CrosswalkWrite(JSON.stringify(crosswalks), {
        method: 'POST',
        path: `/relations/${id}/crosswalks`,
      });
    const posted = attributes && toPosted(attributes, { ...source, value });
    const item = { uri: `entities/${id}`, type, attributes: posted, crosswalks };
    return new CrosswalkWrite(JSON.stringify(item));
  }
}

export function endLinks(
  links: readonly HeldLink[],
  retired: readonly string[],
  link: Link,
): CrosswalkWrite[] {
  return links
    .filter(({ crosswalk }) => isLive(crosswalk) && retired.includes(crosswalk.value))
    .map(({ holder, crosswalk }) => new CrosswalkWriter(holder, link).end(crosswalk));
}
