import * as z from 'zod';
import type { Call } from './draft.ts';
import { badRequest, notFound, RequestRefusal } from './errors.ts';
import type { Automation } from './save.ts';
import { type Field, familyOf, type Row } from './schema.ts';
import type { Table } from './table.ts';

export const MOST_URI_BYTES = 16_384;

/** An authenticated request, or a subrequest of one. */
export interface ApiRequest {
  readonly call: Call;
  readonly method: string;
  /** Such as `/services/data/v67.0`. */
  readonly base: string;
  /** The decoded segments after `base`. */
  readonly path: readonly string[];
  readonly parameters: URLSearchParams;
  /** By lower-case name. */
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly body: unknown;
}

export const API_VERSIONS = Array.from({ length: 37 }, (_, index) => `${31 + index}.0`);

export function locate(url: URL): Pick<ApiRequest, 'base' | 'path' | 'parameters'> {
  const [, base = '', version = '', rest = ''] =
    /^(\/services\/data\/v(\d+\.0))(\/.*)?$/.exec(url.pathname) ?? [];
  if (version && Number(version) <= 30)
    throw new RequestRefusal(410, 'UNSUPPORTED_API_VERSION', `API version ${version} has been retired.`);
  if (!API_VERSIONS.includes(version)) throw notFound();
  try {
    return {
      base,
      path: rest.split('/').filter(Boolean).map(decodeURIComponent),
      parameters: url.searchParams,
    };
  } catch {
    throw badRequest('INVALID_INPUT', 'The URI has a malformed escape.');
  }
}

export function allowMethods({ method }: Pick<ApiRequest, 'method'>, ...allowed: string[]): void {
  if (allowed.includes(method)) return;
  throw new RequestRefusal(
    405,
    'METHOD_NOT_ALLOWED',
    `HTTP Method '${method}' not allowed. Allowed are ${allowed}`,
  );
}

export function parseBody<Body>(request: Pick<ApiRequest, 'body'>, schema: z.ZodType<Body>): Body {
  const parsed = schema.safeParse(request.body);
  if (!parsed.success) throw badRequest('JSON_PARSER_ERROR', z.prettifyError(parsed.error));
  return parsed.data;
}

export function hasDuplicateOption(
  { headers }: ApiRequest,
  option: 'allowSave' | 'includeRecordDetails',
): boolean {
  return new RegExp(`\\b${option}\\s*=\\s*true\\b`, 'i').test(
    String(headers['sforce-duplicate-rule-header']),
  );
}

export function automationOf(request: ApiRequest): Automation {
  return {
    assigns: String(request.headers['sforce-auto-assign']).toUpperCase() !== 'FALSE',
    savesDespiteAlert: hasDuplicateOption(request, 'allowSave'),
  };
}

export function tableInPath({ call }: ApiRequest, name: string): Table {
  const table = call.org.table(name);
  if (!table) throw notFound();
  return table;
}

export function keyInPath({ call }: ApiRequest, table: Table, name: string, takesIdLookup: boolean): Field {
  const key = table.field(name, call.user);
  if (key && (key.externalId || key.type === 'id' || (takesIdLookup && key.idLookup))) return key;
  throw notFound(`Provided external ID field does not exist or is not accessible: ${name}`);
}

export function fieldToRead({ user }: Call, table: Table, name: string): Field {
  const field = table.field(name, user);
  if (!field) throw badRequest('INVALID_FIELD', `No such column '${name}' on entity '${table.name}'.`);
  return field;
}

export function rowUrl({ base }: ApiRequest, table: Table, id: string): string {
  return `${base}/sobjects/${table.name}/${id}`;
}

function compoundValue(table: Table, row: Row, compound: Field): unknown {
  const prefix = compound.name.replace(/Address$/, '');
  const parts = table.schema.fields
    .filter(({ compoundFieldName }) => compoundFieldName === compound.name)
    .map(({ name }) => [name.replace(prefix, '').replace(/^./, (first) => first.toLowerCase()), row[name]]);
  return parts.some(([, value]) => value !== null) ? Object.fromEntries(parts) : null;
}

/** A row as the API shows it. */
export function present(request: ApiRequest, table: Table, row: Row, fields: readonly Field[]) {
  const shown: Record<string, unknown> = {
    attributes: { type: table.name, url: rowUrl(request, table, row.Id) },
  };
  for (const field of fields)
    shown[field.name] = familyOf(field) === 'compound' ? compoundValue(table, row, field) : row[field.name];
  return shown;
}
