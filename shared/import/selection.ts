import {
  allOf,
  anyOf,
  type Context,
  codesOf,
  conjunction,
  firstOf,
  relationDate,
  resolveAttribute,
  resolveSimple,
  variableFor,
} from './attributes.ts';
import { type Cel, loose, tight } from './cel.ts';
import { argumentsOf, type Call } from './syntax.ts';
import { equality, firstAmong, type Operand, type Vocabulary } from './vocabulary.ts';

/** One attribute's values that meet the conditions. Each is tested on the deepest value that the two share. */
function selectOne(
  uri: string,
  conditions: readonly Call[],
  asCode: boolean,
  context: Context,
): Operand & { list(): Cel } {
  const { root, path, kind } = resolveSimple(uri, context);
  const tests = conditions.map((call) => {
    const [siblingUri = '', constant = ''] = argumentsOf(call, 2);
    const sibling = resolveSimple(siblingUri, context);
    const name = call.name.toLowerCase();
    const onCode = name.endsWith('lookup');
    let depth = 0;
    while (sibling.root?.text === root?.text && depth < path.length && sibling.path[depth] === path[depth])
      depth++;
    // A simple value has no code of its own to test: the code is read from its owner.
    if (depth === sibling.path.length && (onCode || asCode || depth > 1)) depth--;
    const owner = depth > 0 ? variableFor(path[depth - 1] ?? '') : sibling.root;
    const rest = sibling.path.slice(depth);
    const value = owner && rest.length === 0 ? owner : firstOf(owner, rest, onCode);
    return {
      depth,
      test: equality(
        { first: value, kind: onCode ? 'text' : sibling.kind },
        !name.startsWith('not'),
        constant,
        context.doubt,
      ),
    };
  });
  const testAt = (depth: number) => {
    const here = tests.filter((one) => one.depth === depth).map(({ test }) => test);
    return here.length > 0 ? conjunction(here).text : undefined;
  };

  function passing(owner: Cel | undefined, at: number): Cel {
    const name = path[at] ?? '';
    const test = testAt(at + 1);
    return test ? tight(`${allOf(owner, name)}.filter(${variableFor(name)}, ${test})`) : allOf(owner, name);
  }

  function first(owner: Cel | undefined, at: number): Cel {
    const isLast = at === path.length - 1;
    const value = testAt(at + 1)
      ? tight(`${passing(owner, at)}[0]`)
      : firstOf(owner, path.slice(at, at + 1), asCode && isLast);
    return isLast ? value : first(value, at + 1);
  }

  function list(owner: Cel | undefined, at: number): Cel {
    const items = passing(owner, at);
    const item = variableFor(path[at] ?? '');
    if (at === path.length - 1) return asCode ? codesOf(owner, path[at] ?? '') : items;
    return tight(`${items}.map(${item}, ${list(item, at + 1)}).flatten()`);
  }

  const guard = testAt(0);
  const guarded = (value: Cel, otherwise: string) =>
    guard ? loose(`${guard} ? ${value} : ${otherwise}`) : value;
  return {
    first: guarded(first(root, 0), 'null'),
    list: () => guarded(list(root, 0), '[]'),
    kind: asCode ? 'text' : kind,
  };
}

/** In `to_salesforce`, names are the URIs of attributes. */
export function attributeVocabulary(context: Context): Vocabulary {
  return {
    doubt: context.doubt,
    uri: () => tight('meta.uri'),
    operand(uri) {
      const date = relationDate(uri, context);
      if (date) return { first: tight(date), kind: 'datetime' };
      const { root, path, kind } = resolveSimple(uri, context);
      return { first: firstOf(root, path), kind };
    },
    any(uri, test) {
      const { root, path } = resolveAttribute(uri, context);
      return anyOf(root, path, test && ((value) => test(value, resolveSimple(uri, context).kind)));
    },
    select(uris, conditions, asCode) {
      const sources = uris.map((uri) => selectOne(uri, conditions, asCode, context));
      const [only] = sources;
      if (only && sources.length === 1) return only;
      return { ...firstAmong(sources), list: () => loose(sources.map(({ list }) => list()).join(' + ')) };
    },
  };
}
