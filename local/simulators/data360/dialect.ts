import { Refusal } from './call.ts';
import type { Table } from './table.ts';
import { cellOf, type QueryType } from './values.ts';

const TEXT = "'(?:[^']|'')*'";
const QUOTED = '"(?:[^"]|"")*"';
const TYPE =
  'timestamp with time zone|timestamptz|timestamp|date|varchar|text|numeric|bigint|integer|boolean';
const OPERAND = String.raw`${TEXT}|(?:(?:${QUOTED}|\w+)\.)?(?:${QUOTED}|:?\w+)`;

/** Comments and quotes come first, so that what is inside them is left alone. */
const COMMENT = String.raw`--.*|/\*[^]*?\*/`;
const CASTS = new RegExp(
  [
    COMMENT,
    String.raw`\bcast\s*\(\s*(${OPERAND})\s+as\s+(${TYPE})\s*\)`,
    String.raw`(${OPERAND})::(${TYPE})\b`,
    String.raw`\b(${TYPE})\s+(${TEXT})`,
    TEXT,
    QUOTED,
    String.raw`\w+`,
  ].join('|'),
  'gi',
);
const WORDS = new RegExp(String.raw`${COMMENT}|${TEXT}|${QUOTED}|::|:?\w+|\S`, 'g');

const TYPE_NAMES: Readonly<Record<string, QueryType>> = {
  varchar: 'Varchar',
  char: 'Varchar',
  text: 'Varchar',
  numeric: 'Numeric',
  double: 'Numeric',
  float: 'Numeric',
  bigint: 'BigInt',
  integer: 'Integer',
  smallint: 'Integer',
  oid: 'Integer',
  bool: 'Bool',
  boolean: 'Bool',
  date: 'Date',
  timestamp: 'TimestampTZ',
  timestamptz: 'TimestampTZ',
  'timestamp with time zone': 'TimestampTZ',
};

export const badQuery = (message: string) => new Refusal(400, message, { errorCode: 'BAD_REQUEST' });

/** Reads a parameter or a cast's operand. SQL takes more forms of a timestamp than ingestion does. */
export function typedValue(typeName: string, text: string): { type: QueryType; cell: string } {
  const type = TYPE_NAMES[typeName.toLowerCase()] ?? 'Varchar';
  let spelled = type === 'Date' ? text.replace(/T.*/, '') : text;
  const stamp = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::[\d.]+)?))?(?:Z|([+-]\d\d):?(\d\d)?)?$/.exec(text);
  if (type === 'TimestampTZ' && stamp) {
    const [, day, time = '00:00', hours = '+00', minutes = '00'] = stamp;
    spelled = new Date(`${day}T${time}${hours}:${minutes}`).toJSON() ?? text;
  }
  const cell = cellOf(type, spelled);
  if (cell === undefined) throw badQuery(`invalid input syntax for type ${typeName}`);
  return { type, cell };
}

/** SQLite would cast a timestamp to the number of its year, so casts go through a function of ours. */
export function withCastsAsCalls(sql: string): string {
  return sql.replace(CASTS, (whole, cast, castType, suffixed, suffixType, literalType, literal) => {
    const type = castType ?? suffixType ?? literalType;
    return type ? `convert_to('${type}', ${cast ?? suffixed ?? literal})` : whole;
  });
}

export function wordsOf(sql: string): string[] {
  return (sql.match(WORDS) ?? []).filter((word) => !/^(?:--|\/\*)/.test(word));
}

export function requireOneSelect(words: readonly string[]): void {
  if (!/^(?:select|with)$/i.test(words[0] ?? '') || words.slice(0, -1).includes(';'))
    throw badQuery('Only one SELECT statement is allowed');
  if (words.some((word) => /^(?:[?$@`[]|"?(?:sqlite_|pragma_|rowid"?$))/i.test(word)))
    throw badQuery('syntax error');
  if (
    /\bas (?:date|timestamp|timestamptz) (?:\)|with\b)/i.test(
      words.filter((word) => word[0] !== "'").join(' '),
    )
  )
    throw badQuery('The simulator casts only a column, a parameter or a literal to a date or timestamp');
}

/** The tables that a query names. SQLite ignores case and knows no data spaces, so both are checked here. */
export function tablesNamed(
  words: readonly string[],
  visible: readonly Table[],
  exactCase: boolean,
): Table[] {
  const fold = (name: string) => (exactCase ? name : name.toLowerCase());
  const names = words
    .filter((word) => !/^[':]/.test(word))
    .map((word) => (word.startsWith('"') ? fold(word.slice(1, -1)) : word.toLowerCase()));
  const tables = names
    .filter((name) => /__(?:dll|dlm|cio)$/i.test(name))
    .map((name) => {
      const table = visible.find(({ spec }) => fold(spec.name) === name);
      if (!table) throw badQuery(`table "${name}" does not exist`);
      return table;
    });
  const columns = new Set(tables.flatMap((table) => table.columns.map(({ name }) => fold(name))));
  const aliases = new Set(names.filter((_, at) => names[at - 1] === 'as'));
  const unknown = names.find((name) => /__c$/i.test(name) && !columns.has(name) && !aliases.has(name));
  if (unknown) throw badQuery(`unknown column '${unknown}'`);
  return [...new Set(tables)];
}
