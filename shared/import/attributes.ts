import type { Members } from '../connectors/reltio/model.ts';
import { didYouMean } from '../mapping/suggest.ts';
import { type Cel, type Kind, loose, quote, tight } from './cel.ts';
import { ImportError } from './json-file.ts';

/** Where an expression stands. */
export interface Context {
  /** Such as `entityTypes/Contact`. */
  readonly type: string;
  /** For a sync of children, the path of the attribute that they come from. */
  readonly each: readonly string[];
  /** The type's attributes, if the tenant's model is at hand. */
  readonly members: Members | undefined;
  /** Tells of a guess at what the connector does. */
  doubt(message: string): void;
}

export interface Attribute {
  /** `parent` when a child reads its entity. */
  readonly root: Cel | undefined;
  readonly path: readonly string[];
  readonly kind: Kind | 'group';
}

export const MAX_STEPS = 10;
const URI = /^\/?(?:configuration\/)?((?:entity|relation)Types\/[^/]+)\/attributes\/(.+?)\/?$/;
const RELATION_DATE = /^(?:(?:configuration\/)?relationTypes\/[^/]+\/)?(start|end)Date$/i;
const SHORT = /^attributes[./](.+)$/;

/** Takes `A/attributes/B`, `A/B` and, after `attributes.`, `A.B`. */
function splitUri(text: string, ownType: string): { type: string; path: string[] } {
  const [, type = ownType, rest] = URI.exec(text) ?? [];
  const steps = rest?.split('/') ?? SHORT.exec(text)?.[1]?.split(/[./]/) ?? [];
  const path = steps.filter((step, at) => step !== 'attributes' || at === steps.length - 1);
  if (path.length === 0 || path.length > MAX_STEPS || !path.every((step) => /^[^\s,()]+$/.test(step)))
    throw new ImportError(`${text} is not the URI of an attribute.`);
  return { type, path };
}

function kindAt(path: readonly string[], { members, type }: Context): Attribute['kind'] {
  let level = members;
  let kind: Attribute['kind'];
  for (const [at, name] of members ? path.entries() : []) {
    const found = level?.get(name);
    if (!found) {
      const missing = path.slice(0, at + 1).join('.');
      throw new ImportError(
        `The saved model has no ${missing} in ${type}.${didYouMean(name, level?.keys() ?? [])}`,
      );
    }
    kind = found.kind;
    level = found.kind === 'group' ? found.members() : undefined;
  }
  return kind;
}

export function resolveAttribute(uri: string, context: Context): Attribute {
  const { each } = context;
  const { type, path } = splitUri(uri, context.type);
  const isUnderEach = each.every((name, at) => path[at] === name);
  const own = (steps: readonly string[]) => {
    if (steps.length === 0) throw new ImportError(`${uri} is the child itself. Name one of its members.`);
    return { root: undefined, path: steps, kind: kindAt([...each, ...steps], context) };
  };
  if (type !== context.type) {
    // Under a reference, attributes may go by the referenced type's own URIs.
    if (!isUnderEach) return own(path);
    if (!type.startsWith(context.type.replace(/\/.*/, '')))
      throw new ImportError(`${uri} is not an attribute of ${context.type}.`);
    context.doubt(`${uri} names another type. It was read as ${path.join('.')} of ${context.type}.`);
  }
  if (isUnderEach) return own(path.slice(each.length));
  if (path[0] === each[0])
    throw new ImportError(`${uri} lies between the entity and the child, out of reach.`);
  return { root: tight('parent'), path, kind: kindAt(path, context) };
}

/** A relation's own start or end date, which is no attribute. */
export function relationDate(text: string, { type }: Context): string | undefined {
  const date = type.startsWith('relationTypes/') && RELATION_DATE.exec(text)?.[1];
  return date ? `meta.${date.toLowerCase()}Date` : undefined;
}

/** An attribute whose values are to be used as they are. */
export function resolveSimple(uri: string, context: Context): Attribute & { readonly kind: Kind } {
  const { kind, ...attribute } = resolveAttribute(uri, context);
  if (kind === 'group') throw new ImportError(`${uri} is nested or a reference. Name one of its members.`);
  return { ...attribute, kind };
}

/** Names that CEL or a sync's scope keeps for itself. */
const RESERVED = new Set(
  `all codes meta parent cel true false null in as break const continue else for function if import let loop
   package namespace return var void while`.split(/\s+/),
);

export const isPlain = (name: string) => /^[A-Za-z_]\w*$/.test(name) && !RESERVED.has(name);

function inView(owner: Cel | undefined, view: 'all' | 'codes' | 'all.codes', name: string): Cel {
  const start = owner ? `${owner}.${view}` : view;
  return tight(isPlain(name) ? `${start}.${name}` : `${start}[${quote(name)}]`);
}

/** With no `owner`, of the record itself. */
export function allOf(owner: Cel | undefined, name: string): Cel {
  return inView(owner, 'all', name);
}

/** The lookup codes of those values that have one. */
export function codesOf(owner: Cel | undefined, name: string): Cel {
  return tight(`${inView(owner, 'all.codes', name)}.filter(c, has(c))`);
}

/** The first value at each step of the path, or the lookup code at its last. */
export function firstOf(
  owner: Cel | undefined,
  [name = '', ...rest]: readonly string[],
  asCode = false,
): Cel {
  if (asCode && rest.length === 0) return inView(owner, 'codes', name);
  const plain = owner ? `${owner}.${name}` : name;
  const value = tight(isPlain(name) ? plain : `${allOf(owner, name)}[0]`);
  return rest.length > 0 ? firstOf(value, rest, asCode) : value;
}

export function variableFor(name: string): Cel {
  return tight(/[A-Za-z]/.exec(name)?.[0].toLowerCase() ?? 'x');
}

/** Whether any value at the path passes `test`, or with no test, whether there is one. */
export function anyOf(
  owner: Cel | undefined,
  [name = '', ...rest]: readonly string[],
  test?: (value: Cel) => Cel,
): Cel {
  const item = variableFor(name);
  const body = rest.length > 0 ? anyOf(item, rest, test) : test?.(item);
  return tight(
    body ? `${allOf(owner, name)}.exists(${item}, ${body.text})` : `has(${firstOf(owner, [name])})`,
  );
}

export function conjunction(conditions: readonly Cel[]): Cel {
  return loose(conditions.map(({ text }) => text).join(' && '));
}
