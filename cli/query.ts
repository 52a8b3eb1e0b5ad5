import { text } from 'node:stream/consumers';
import { queryRows } from '../shared/connectors/data360/source/export.ts';
import { PARAMETER_KINDS, type Parameter } from '../shared/connectors/data360/source/parameters.ts';
import { wrongUse } from './errors.ts';
import { type LakeOptions, withLake } from './lake.ts';
import { writeRows } from './row-output.ts';

interface QueryOptions extends LakeOptions {
  readonly param?: readonly string[];
}

/** A value is text unless its type is given, since `00123` may be either. */
function parameterFrom(given: string): Parameter {
  const [, name, kindName = 'text', typed = ''] = /^:?([a-z_]\w*)(?::(\w+))?=(.*)$/is.exec(given) ?? [];
  const kind = Object.entries(PARAMETER_KINDS).find(([one]) => one === kindName)?.[1];
  if (!name || !kind) {
    const kinds = Object.keys(PARAMETER_KINDS).join(', ');
    throw wrongUse(`--param ${given}: It must be NAME=VALUE or NAME:TYPE=VALUE. The types are ${kinds}.`);
  }
  const value = kind.spell(typed);
  if (value === undefined) throw wrongUse(`--param ${given}: The value must be ${kind.form}.`);
  return { name, type: kind.type, value };
}

export async function query(statement: string, options: QueryOptions): Promise<void> {
  const parameters = (options.param ?? []).map(parameterFrom);
  const repeated = parameters.find(
    ({ name }, index) => parameters.findIndex((one) => one.name === name) < index,
  );
  if (repeated) throw wrongUse(`--param ${repeated.name} is given twice.`);
  const sql = (statement === '-' ? await text(process.stdin) : statement).trim().replace(/;$/, '');
  if (sql === '') throw wrongUse('The query is empty.');
  await withLake(options, (client) =>
    writeRows(queryRows(client, { sql, parameters }, Number.POSITIVE_INFINITY), options),
  );
}
