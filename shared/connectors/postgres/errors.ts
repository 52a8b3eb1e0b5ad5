import * as z from 'zod';
import { type Failure, SCHEMA_CHANGED } from '../../engine/failure.ts';

const MOST_QUOTED = 300;

/** `detail` is left out: it quotes the whole row. */
const refusalSchema = z.object({
  severity: z.string(),
  code: z.string(),
  message: z.string(),
  column: z.string().optional(),
  constraint: z.string().optional(),
});
export type Refusal = z.output<typeof refusalSchema>;

/** Undefined unless the error is the server's own answer. */
export function refusalOf(error: unknown): Refusal | undefined {
  return refusalSchema.safeParse(error).data;
}

type Meaning = Pick<Failure, 'kind' | 'shared'> & { readonly code?: string; readonly remedy?: string };

/** By SQLSTATE. Anything else is a fault of the setup, which no record should pay for. */
const MEANINGS: readonly (readonly [RegExp, Meaning])[] = [
  // Bad data, a constraint, a value too large for an index, a trigger's exception.
  [/^(22|23|54|P0)/, { kind: 'permanent', shared: true, remedy: 'Mend the value, or change the table.' }],
  [/^40/, { kind: 'transient' }],
  // A lost connection, a full disk, a shutdown, a timeout, a lock, and a failover's read-only moment.
  [/^(08|53|57|58|55P03|25006|25P0[34])/, { kind: 'outage' }],
  [
    /^28/,
    {
      kind: 'blocked',
      code: 'LOGIN',
      remedy: "Check the connection's secret, and the server's pg_hba.conf.",
    },
  ],
  [/^42501/, { kind: 'blocked', remedy: "Grant that right to the connection's user." }],
];

/** A type, such as uuid or an enum, cannot read a value. */
export const BAD_SPELLING = 'SQLSTATE_22P02';

const MISSING_TABLE_OR_COLUMN = /^(42P01|42703|42704)$/;

export function classifyRefusal({ code, message: said, column }: Refusal): Failure {
  if (MISSING_TABLE_OR_COLUMN.test(code)) return SCHEMA_CHANGED;
  const { remedy = '', ...meaning } = MEANINGS.find(([codes]) => codes.test(code))?.[1] ?? {
    kind: 'blocked',
  };
  const message = `PostgreSQL says: ${said.slice(0, MOST_QUOTED).toWellFormed()}. ${remedy}`.trimEnd();
  return { code: `SQLSTATE_${code}`, ...meaning, message, field: column };
}

const UNTRUSTED = /certificate|does not support SSL/i;

export function classifyBreak(error: unknown, host: string): Failure {
  const { message, code } = z
    .object({ message: z.string(), code: z.string().optional() })
    .catch({ message: 'unknown error' })
    .parse(error);
  if (!UNTRUSTED.test(message)) {
    const why = code ?? message;
    return { kind: 'outage', code: 'UNREACHABLE', message: `PostgreSQL at ${host} gave no answer (${why}).` };
  }
  const remedy =
    'It must offer TLS. If its authority is private, as on RDS, put that under "ca" in the secret.';
  return { kind: 'blocked', code: 'TLS', message: `${host} is not trusted (${message}). ${remedy}` };
}
