import { compileMapping, findSyntaxProblems } from '../../shared/mapping/mapping.ts';

/** Lays attributes out as a source does: first values, then `all` and `codes`. */
function groupOf(values, codes = {}) {
  const firsts = Object.entries(values).map(([name, list]) => [name, list[0] ?? null]);
  const lists = Object.entries(values).map(([name, list]) => [name, list.map(() => codes[name] ?? null)]);
  return { ...Object.fromEntries(firsts), all: { ...values, codes: Object.fromEntries(lists) }, codes };
}

/** The sample record of docs/mapping.md. */
export const record = {
  ...groupOf(
    {
      FirstName: ['Ada'],
      LastName: ['Okafor'],
      MiddleName: [],
      Status: [],
      Gender: ['Female'],
      Age: [41],
      Rank: [],
      Active: [true],
      DoB: ['1985-03-09'],
      LastSeen: ['2024-06-30T23:30:00.000Z'],
      Tag: ['vip', 'donor'],
      Email: [groupOf({ Email: ['ada@example.com'] })],
      Phone: [
        groupOf({ Type: ['Home'], Number: ['555-0100'] }, { Type: 'H' }),
        groupOf({ Type: ['Work'], Number: ['555-0199'] }, { Type: 'W' }),
      ],
    },
    { Gender: 'F' },
  ),
  meta: { id: '0Ab12Cd' },
};

const text = { kind: 'text' };

function group(members, views = {}) {
  const byName = new Map(Object.entries({ ...members, ...views }));
  return { kind: 'group', names: Object.keys(members), member: (name) => byName.get(name) };
}

function attributes(members, others = {}) {
  const each = (shapeOf, views = {}) =>
    group(Object.fromEntries(Object.entries(members).map(([name, of]) => [name, shapeOf(of)])), views);
  const all = each((of) => ({ kind: 'list', of }), { codes: each(() => ({ kind: 'list', of: text })) });
  return group(members, { ...others, all, codes: each(() => text) });
}

export const shape = attributes(
  {
    FirstName: text,
    LastName: text,
    MiddleName: text,
    Status: text,
    Gender: text,
    Age: { kind: 'number' },
    Rank: { kind: 'number' },
    Active: { kind: 'boolean' },
    DoB: { kind: 'date' },
    LastSeen: { kind: 'datetime' },
    Tag: text,
    Email: attributes({ Email: text }),
    Phone: attributes({ Type: text, Number: text }),
  },
  { meta: group({ id: text }) },
);

export const mappingOf = (expression) => compileMapping({ fields: { Out: expression } });

export const syntaxMessages = (expression) =>
  findSyntaxProblems({ fields: { Out: expression } }).map(({ message }) => message);

export const shapeMessages = (expression) =>
  mappingOf(expression)
    .check(shape)
    .map(({ message }) => message);

/** The field's value, or the whole outcome when there is none. */
export function resultOf(expression, scope = record) {
  const mapped = mappingOf(expression).apply(scope);
  return mapped.outcome === 'mapped' ? mapped.record.Out : mapped;
}

/** What a source that fills in only `reads` would pass. */
export function prune(value, reads) {
  if (Array.isArray(value)) return value.map((item) => prune(item, reads));
  if (typeof value !== 'object' || value === null) return value;
  const kept = [...reads.members].filter(([name]) => Object.hasOwn(value, name));
  return Object.fromEntries(kept.map(([name, inner]) => [name, prune(value[name], inner)]));
}
