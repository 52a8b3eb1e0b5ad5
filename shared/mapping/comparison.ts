import { hasTime, readIso } from './dates.ts';
import { adviceOn, describeType, SCALAR_KINDS, TEXT_KINDS, type Type, type Types } from './types.ts';

/** Dates are compared as text, so a literal must be spelt the way that the source spells them. */
function dateSpellingProblem(date: Type, other: Type, ordered: boolean): string | undefined {
  if (date.kind !== 'date' && date.kind !== 'datetime') return undefined;
  if (other.kind === 'date' && date.kind === 'datetime' && !ordered)
    return ' Take the date() of the datetime.';
  if (!('literal' in other) || typeof other.literal !== 'string') return undefined;
  const instant = readIso(other.literal);
  if (Number.isNaN(instant)) return " Write a date as 'YYYY-MM-DD'.";
  if (!hasTime(other.literal))
    return ordered || date.kind === 'date' ? undefined : ' Take the date() of the datetime.';
  if (date.kind === 'date') return ' Leave out the time.';
  return new Date(instant).toISOString() === other.literal ? undefined : ' Put the text in timestamp().';
}

/** Undefined when the two can be compared; otherwise advice, which may be empty. */
function obstacle(left: Type, right: Type, ordered: boolean): string | undefined {
  const pair = [left, right];
  if (pair.some(({ kind }) => kind === 'unknown')) return undefined;
  if (pair.every(({ kind }) => TEXT_KINDS.includes(kind))) {
    return dateSpellingProblem(left, right, ordered) ?? dateSpellingProblem(right, left, ordered);
  }
  const isScalar = SCALAR_KINDS.includes(left.kind);
  if (left.kind === right.kind && (isScalar || (!ordered && left.kind !== 'group'))) return undefined;
  if (!isScalar || !SCALAR_KINDS.includes(right.kind)) return adviceOn(left) || adviceOn(right);
  const literal = pair.find((type) => 'literal' in type);
  if (literal?.kind === 'text') return ' Leave out the quotes, or convert with string().';
  return literal && !ordered && pair.some(({ kind }) => kind === 'text')
    ? ' Put the constant in quotes, or convert with number() or bool().'
    : ' Convert one side with string(), number() or bool().';
}

/** Set when no type of the left can ever be compared with one of the right. */
export function comparisonProblem(lefts: Types, rights: Types, ordered: boolean): string | undefined {
  const [left, right] = [lefts[0], rights[0]];
  if (!left || !right) return undefined;
  if (lefts.some((one) => rights.some((other) => obstacle(one, other, ordered) === undefined)))
    return undefined;
  return `${describeType(left)} cannot be compared with ${describeType(right)}.${obstacle(left, right, ordered)}`;
}
