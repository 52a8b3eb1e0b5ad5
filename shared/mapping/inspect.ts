import { comparisonProblem } from './comparison.ts';
import type { Binary, Call, Expression, Literal, Loop } from './expression.ts';
import { PARAMETERS, type Parameter } from './functions.ts';
import { didYouMean } from './suggest.ts';
import {
  adviceOn,
  describeType,
  elementsOf,
  literalTypes,
  noteUse,
  SCALAR_KINDS,
  SCALARS,
  SourceType,
  TEXT_KINDS,
  type Type,
  type Types,
  union,
} from './types.ts';

type Kinds = readonly Type['kind'][];

/** Parameters that are not listed take text. */
const ACCEPTED: Partial<Record<Parameter, Kinds>> = {
  number: ['number'],
  integer: ['number'],
  scalar: SCALAR_KINDS,
  list: ['list'],
  lists: ['list'],
  sized: [...TEXT_KINDS, 'list', 'map'],
};

/**
 * Runs one expression on types in place of values. That notes what it reads in the `record`'s tree and,
 * when the record has a shape, finds the names and uses that the shape rules out.
 */
export class Inspection {
  readonly problems = new Set<string>();
  readonly #record: SourceType;
  readonly #variables: Types[];

  /** `lookups` is the first variable of an expression that was parsed with one. */
  constructor(record: SourceType, lookups: SourceType) {
    this.#record = record;
    this.#variables = [[lookups]];
  }

  condition(expression: Expression): void {
    const types = this.#typesOf(expression);
    noteUse(types, 'boolean');
    this.#expect(types, ['boolean'], 'A condition needs true or false');
  }

  field(expression: Expression): Types {
    const given = this.#typesOf(expression);
    // An unknown type is its own element, so only known lists are opened.
    for (let types = given; types.length > 0; ) {
      const lists = types.filter(({ kind }) => kind === 'list');
      this.#expect(types, [...SCALAR_KINDS, 'list'], 'A field needs a value');
      types = elementsOf(lists);
    }
    return given;
  }

  key(expression: Expression): Types {
    return this.#expect(
      this.#typesOf(expression),
      [...TEXT_KINDS, 'number'],
      'It must give text or a number',
    );
  }

  /** The types that pass. */
  #expect(types: Types, kinds: Kinds, need: string): Types {
    const passes = ({ kind }: Type) => kind === 'unknown' || kinds.includes(kind);
    const wrong = types.find((type) => !passes(type));
    if (wrong) this.problems.add(`${need}, not ${describeType(wrong)}.${adviceOn(wrong)}`);
    return types.filter(passes);
  }

  #typesOf(expression: Expression): Types {
    switch (expression.op) {
      case 'literal':
        return literalTypes(expression.value);
      case 'record':
        return [this.#record];
      case 'variable':
        return this.#variables[expression.slot] ?? [];
      case 'member':
        return union(this.#typesOf(expression.owner).map((owner) => this.#member(owner, expression.name)));
      case 'index':
        return this.#item(this.#typesOf(expression.collection), this.#typesOf(expression.index));
      case 'list':
        return [{ kind: 'list', of: union(expression.items.map((item) => this.#typesOf(item))) }];
      case 'map': {
        const values = new Map<Literal, Types>(
          expression.entries.map(([key, value]) => [key, this.#typesOf(value)]),
        );
        return [{ kind: 'map', keys: [...values.keys()].flatMap(literalTypes), values }];
      }
      case 'not':
        this.condition(expression.operand);
        return SCALARS.boolean;
      case '&&':
      case '||':
        this.condition(expression.left);
        this.condition(expression.right);
        return SCALARS.boolean;
      case 'default':
        return union([this.#typesOf(expression.left), this.#typesOf(expression.right)]);
      case 'choice':
        this.condition(expression.condition);
        return union([this.#typesOf(expression.yes), this.#typesOf(expression.no)]);
      case 'bind':
        this.#variables[expression.slot] = this.#typesOf(expression.value);
        return this.#typesOf(expression.body);
      case 'binary':
        return this.#binary(expression);
      case 'call':
        return this.#call(expression);
      case 'loop':
        return this.#loop(expression);
    }
  }

  #member(owner: Type, name: string): Types {
    const member = owner instanceof SourceType ? owner.member(name) : undefined;
    if (member) return [member];
    if (owner.kind === 'map') return owner.values.get(name) ?? [];
    if (owner instanceof SourceType && owner.shape?.kind === 'group') {
      const lacking = /^lookup\b/.test(owner.path) ? 'There is no' : 'The source has no';
      this.problems.add(`${lacking} ${owner.pathTo(name)}.${didYouMean(name, owner.shape.names)}`);
    } else {
      const advice =
        owner.kind === 'list' ? ` Pick one item with [0].${name}, or take all with .map(x, x.${name}).` : '';
      this.problems.add(`There is no member ${name} in ${describeType(owner)}.${advice}`);
    }
    return [];
  }

  #item(collections: Types, index: Types): Types {
    const items = this.#expect(collections, ['list', 'map'], 'An index needs a list or a map').map(
      (collection) => {
        if (collection.kind === 'map') {
          this.#compare(index, collection.keys, false);
          return union([...collection.values.values()]);
        }
        if (collection.kind === 'unknown' && index.some(({ kind }) => kind !== 'number')) {
          this.problems.add(
            `The index of ${collection.path} is computed, so what it reads cannot be listed. ` +
              'Write the name in quotes, or put a position in int().',
          );
        } else {
          noteUse(index, 'number');
          this.#expect(index, ['number'], 'The index of a list needs a number');
        }
        return elementsOf([collection]);
      },
    );
    return union(items);
  }

  #compare(left: Types, right: Types, ordered: boolean): void {
    noteUse(left, knownKind(right));
    noteUse(right, knownKind(left));
    const problem = comparisonProblem(left, right, ordered);
    if (problem) this.problems.add(problem);
  }

  #binary(binary: Binary): Types {
    const [left, right] = [this.#typesOf(binary.left), this.#typesOf(binary.right)];
    switch (binary.operator) {
      case '+':
        return this.#sum(union([left, right]));
      case '-':
      case '*':
      case '/':
      case '%':
        noteUse([...left, ...right], 'number');
        this.#expect([...left, ...right], ['number'], `${binary.operator} needs numbers`);
        return SCALARS.number;
      case 'in':
        this.#compare(
          left,
          elementsOf(this.#expect(right, ['list', 'map'], '`in` needs a list or a map')),
          false,
        );
        return SCALARS.boolean;
      default:
        this.#compare(left, right, binary.operator !== '==' && binary.operator !== '!=');
        return SCALARS.boolean;
    }
  }

  #sum(operands: Types): Types {
    const addends = this.#expect(
      operands,
      [...TEXT_KINDS, 'number', 'list'],
      '+ needs text, numbers or lists',
    );
    const text = addends.find(({ kind }) => TEXT_KINDS.includes(kind));
    const number = addends.find(({ kind }) => kind === 'number');
    const list = addends.find(({ kind }) => kind === 'list');
    const [one, other] = [text, number, list].filter((type) => type !== undefined);
    if (one && other) {
      const advice = list
        ? adviceOn(list)
        : ' Convert one with string() or number(), or use addDays() on a date.';
      this.problems.add(`Cannot add ${describeType(one)} and ${describeType(other)}.${advice}`);
      return [];
    }
    if (text) return SCALARS.text;
    if (list) return [{ kind: 'list', of: elementsOf(addends) }];
    // Two unknowns may be lists, whose items are still to be read from.
    if (!number) return addends;
    noteUse(addends, 'number');
    return SCALARS.number;
  }

  #call({ name, callee, operands }: Call): Types {
    const [first = []] = operands.map(({ parameter, expression }) => {
      const need = `${name}() needs ${PARAMETERS[parameter].wanted}`;
      const types = this.#expect(this.#typesOf(expression), ACCEPTED[parameter] ?? TEXT_KINDS, need);
      if (parameter === 'list') this.#expect(elementsOf(types), SCALAR_KINDS, need);
      if (parameter === 'lists') this.#expect(elementsOf(types), ['list'], need);
      if (parameter === 'number' || parameter === 'integer') noteUse(types, 'number');
      if (parameter === 'date' || parameter === 'datetime') noteUse(types, parameter);
      return types;
    });
    if (callee.gives === 'same') return first;
    if (callee.gives === 'flat') return [{ kind: 'list', of: elementsOf(elementsOf(first)) }];
    if (callee.gives === 'texts') return [{ kind: 'list', of: SCALARS.text }];
    return callee.gives === 'moment' ? [...SCALARS.date, ...SCALARS.datetime] : SCALARS[callee.gives];
  }

  #loop({ macro, list, slot, body }: Loop): Types {
    const items = elementsOf(this.#expect(this.#typesOf(list), ['list', 'map'], `${macro}() needs a list`));
    this.#variables[slot] = items;
    if (macro === 'map') return [{ kind: 'list', of: this.#typesOf(body) }];
    this.condition(body);
    return macro === 'filter' ? [{ kind: 'list', of: items }] : SCALARS.boolean;
  }
}

function knownKind(types: Types): Type['kind'] | undefined {
  return types.find(({ kind }) => kind !== 'unknown')?.kind;
}
