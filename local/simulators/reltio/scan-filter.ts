import type { Collection, Entity, Value } from './entity.ts';
import { Refusal } from './refusal.ts';

type Test = (entity: Entity) => boolean;

const comparisons: Readonly<Record<string, (held: string, given: string) => boolean>> = {
  equals: (held, given) => held.toLowerCase() === given.toLowerCase(),
  equalsCaseSensitive: (held, given) => held === given,
  startsWith: (held, given) => held.toLowerCase().startsWith(given.toLowerCase()),
  in: (held, given) => given.toLowerCase().split(',').includes(held.toLowerCase()),
  gt: (held, given) => Number(held) > Number(given),
  gte: (held, given) => Number(held) >= Number(given),
  lt: (held, given) => Number(held) < Number(given),
  lte: (held, given) => Number(held) <= Number(given),
  exists: () => true,
};

function textsAt(values: readonly Value[], [name, ...rest]: readonly string[]): string[] {
  return values
    .filter(({ attribute }) => attribute.name === name)
    .flatMap(({ key, members = [] }) => (rest.length > 0 ? textsAt(members, rest) : key));
}

function property(name: string, collection: Collection): ((entity: Entity) => string[]) | undefined {
  const [head, ...path] = name.split('.');
  if (head === 'attributes')
    return ({ crosswalks }) => crosswalks.flatMap(({ values }) => textsAt(values, path));
  if (name === 'createdTime' || name === 'updatedTime') return (entity) => [String(entity[name])];
  if (collection === 'relations') return name === 'relation_type' ? ({ type }) => [type.name] : undefined;
  return name === 'type' ? ({ type }) => [`configuration/entityTypes/${type.name}`] : undefined;
}

/** The commoner of Reltio's conditions, joined by `and`, `or`, `not` and brackets. */
export function parseFilter(filter: string, collection: Collection): Test {
  const tokens = filter.match(/'[^']*'|"[^"]*"|[\w.-]+|\S/g) ?? [];
  const refuse = (): never => {
    throw new Refusal('other', 'The filter is malformed, or the simulator does not have it.');
  };
  const takes = (token: string): boolean => tokens[0] === token && tokens.shift() === token;

  function condition(): Test {
    if (takes('not')) {
      const test = condition();
      return (entity) => !test(entity);
    }
    if (takes('(')) {
      const test = alternatives();
      return takes(')') ? test : refuse();
    }
    const compare = comparisons[tokens.shift() ?? ''] ?? refuse();
    const read = (takes('(') && property(tokens.shift() ?? '', collection)) || refuse();
    const given = takes(',') ? (tokens.shift() ?? '').replace(/^(['"])(.*)\1$/s, '$2') : '';
    return takes(')') ? (entity) => read(entity).some((held) => compare(held, given)) : refuse();
  }

  function joined(word: string, part: () => Test, method: 'some' | 'every'): Test {
    const tests = [part()];
    while (takes(word)) tests.push(part());
    return (entity) => tests[method]((test) => test(entity));
  }

  const alternatives = (): Test => joined('or', () => joined('and', condition, 'every'), 'some');
  const test = alternatives();
  return tokens.length === 0 ? test : refuse();
}
