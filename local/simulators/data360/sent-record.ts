import type { Change, Stream } from './stream.ts';
import type { Switches } from './switches.ts';
import { type Cell, cellOf, type QueryType } from './values.ts';

export type SentRecord = Readonly<Record<string, unknown>>;

/** A JSON number with every digit that was sent. */
class Digits {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }

  toJSON(): number {
    return Number(this.text);
  }
}

export function keepDigits(_key: string, value: unknown, context?: { source: string }): unknown {
  return typeof value === 'number' && context ? new Digits(context.source) : value;
}

function jsonTypeOf(value: unknown): string {
  if (value === null) return 'Null';
  if (value instanceof Digits) return 'Number';
  if (typeof value === 'string') return 'String';
  if (typeof value === 'boolean') return 'Boolean';
  return Array.isArray(value) ? 'JSONArray' : 'JSONObject';
}

const JSON_TYPES: Partial<Record<QueryType, string>> = { Numeric: 'Number', Bool: 'Boolean' };
const FORMATS: Partial<Record<QueryType, string>> = { Date: 'date', TimestampTZ: 'date-time' };

function readValue(value: unknown, type: QueryType, isPartial: boolean, switches: Switches) {
  const form = value === null ? 'null' : value === '' && 'empty';
  if (form && (type === 'Varchar' || [form, 'either'].includes(switches.blank))) {
    if (isPartial && ![form, 'either'].includes(switches.partialClearsWith)) return {};
    return { cell: value === '' && type === 'Varchar' && !switches.emptyTextIsNull ? '' : null };
  }
  const expected = JSON_TYPES[type] ?? 'String';
  const found = jsonTypeOf(value);
  if (found !== expected) return { fault: `expected type: ${expected}, found: ${found}` };
  const text = value instanceof Digits ? value.text : String(value);
  const cell = cellOf(type, text);
  return cell === undefined ? { fault: `[${text}] is not a valid ${FORMATS[type] ?? 'number'}` } : { cell };
}

/** Checks a streamed record against the schema. It gives a change only if it has no faults. */
export function readRecord(
  record: SentRecord,
  stream: Stream,
  switches: Switches,
  isTest: boolean,
): { key: string | undefined; faults: string[]; change?: Change } {
  const { omittedFields, unknownFieldsFailTest } = switches;
  const mayOmit =
    stream.isPartial || omittedFields === 'accepted' || (omittedFields === 'refused-by-test' && !isTest);
  const required = stream.requiredFields;
  const values = new Map<string, Cell | undefined>();
  const faults: string[] = [];
  for (const field of stream.schemaFields) {
    const { name } = field;
    if (!Object.hasOwn(record, name)) {
      if (!mayOmit || required.includes(name)) faults.push(`#: required key [${name}] not found`);
      continue;
    }
    const { cell, fault } = readValue(record[name], stream.typeOf(field), stream.isPartial, switches);
    values.set(name, cell);
    if (fault) faults.push(`#/${name}: ${fault}`);
    else if (!cell && required.includes(name)) faults.push(`#/${name}: a value is required`);
  }
  // The documented symptom of wrong field names: one blank row, which every call overwrites.
  if (values.size === 0 && !isTest) return { key: '', faults: [], change: { key: '', cells: [] } };
  if (isTest && unknownFieldsFailTest)
    for (const name of Object.keys(record))
      if (!values.has(name)) faults.push(`#: extraneous key [${name}] is not permitted`);

  const key = values.get(stream.settings.primaryKey) ?? undefined;
  if (key === undefined || faults.length > 0) return { key, faults };
  return { key, faults, change: { key, cells: stream.fields.map(({ name }) => values.get(name)) } };
}
