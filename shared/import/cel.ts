import type { ScalarKind } from '../mapping/shape.ts';

/** CEL text that gains parentheses when it is put inside other text and needs them. */
export class Cel {
  readonly text: string;
  readonly #isLoose: boolean;

  constructor(text: string, isLoose: boolean) {
    this.text = text;
    this.#isLoose = isLoose;
  }

  toString(): string {
    return this.#isLoose ? `(${this.text})` : this.text;
  }
}

/** A name, a call or an index. */
export const tight = (text: string) => new Cel(text, false);
/** An operator's result. */
export const loose = (text: string) => new Cel(text, true);

/** Undefined when the tenant's model is not at hand. */
export type Kind = ScalarKind | undefined;

export function quote(text: string): string {
  const escaped = text
    .replace(/[\\']/g, '\\$&')
    .replace(/[\p{Cc}\u2028\u2029]/gu, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `'${escaped}'`;
}

export function asText(value: Cel, kind: Kind): Cel {
  return kind === 'text' ? value : tight(`string(${value.text})`);
}

/** For a body that names `value` more than once. */
export function using(value: Cel, body: (value: Cel) => Cel): Cel {
  if (/^[\w.]+$/.test(value.text)) return body(value);
  return tight(`cel.bind(v, ${value.text}, ${body(tight('v')).text})`);
}

const BOOLEAN = /^(true|false)$/i;
const NUMBER = /^[+-]?\d+(\.\d+)?$/;
const DATE = /^\d{4}-\d\d-\d\d/;

export interface Comparison {
  readonly operand: Cel;
  readonly literals: readonly string[];
}

/** The connector compares text. Here the two sides must be of one type, whichever the attribute has. */
export function comparable(
  value: Cel,
  kind: Kind,
  constants: readonly string[],
  doubt: (message: string) => void,
): Comparison {
  const literals = constants.map(quote);
  const areAll = (pattern: RegExp) => constants.every((constant) => pattern.test(constant));
  if (kind === 'text') return { operand: value, literals };
  if (kind === 'boolean' && areAll(BOOLEAN))
    return { operand: value, literals: constants.map((constant) => constant.toLowerCase()) };
  if (kind === 'number' && areAll(NUMBER) && areAll(/^.{1,15}$/))
    return { operand: value, literals: constants.map((constant) => String(Number(constant))) };

  const text = asText(value, kind);
  if (areAll(BOOLEAN) && constants.some((constant) => constant !== constant.toLowerCase()))
    return { operand: tight(`lower(${text})`), literals: literals.map((literal) => literal.toLowerCase()) };
  for (const constant of constants) {
    const isRespelt = NUMBER.test(constant)
      ? String(Number(constant)) !== constant
      : /^[\d-]{10}T/.test(constant);
    if (isRespelt) doubt(`${constant} is compared as text, and a number or a time may be spelt another way.`);
  }
  const mayBeTyped = (constant: string) =>
    constant === '' || [BOOLEAN, NUMBER, DATE].some((pattern) => pattern.test(constant));
  return { operand: kind || constants.some(mayBeTyped) ? text : value, literals };
}
