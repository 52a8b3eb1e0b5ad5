import * as z from 'zod';
import type { Holdings } from './stack/holdings.ts';

const LOOPBACK = /^(127(\.\d{1,3}){3}|localhost|\[::1\])$/;

export function isLoopback(hostname: string): boolean {
  return LOOPBACK.test(hostname);
}

/** Credentials and customer data travel to this address, so it must be encrypted or stay on the machine. */
function isSafeUrl(text: string): boolean {
  const url = URL.parse(text);
  if (!url || url.username || url.password) return false;
  return url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url.hostname));
}

export const vendorUrl = z
  .string()
  .refine(isSafeUrl, 'must be an https:// address with no password in it (plain http only to loopback)')
  .overwrite((url) => url.replace(/\/+$/, ''));

/** Settings that every connection has. */
export const namingSettings = {
  renamedFrom: z
    .string()
    .regex(/^[A-Za-z][\w-]{0,39}$/, 'must be the name that the connection had')
    .optional()
    .describe(
      'For a renamed connection: its first name. It keeps the queues, and all that is stored under that name.',
    ),
};

/** Settings of a connection that logs in. */
export const connectionSettings = {
  secret: z
    .string()
    .regex(/^[\w/+=.@-]{1,512}$/, 'must be the name of a secret, not its ARN or its value')
    .describe('Name of the secret in Secrets Manager that holds the credentials as JSON.'),
};

/** Settings that every connection has when syncs can write to it. */
export const targetSettings = {
  shards: z
    .int()
    .min(1)
    .max(64)
    .default(4)
    .describe('How many workers write at once. Each key belongs to one shard.'),
  maxRetries: z
    .int()
    .min(0)
    .max(20)
    .default(5)
    .describe('Retries of a record after a passing fault, such as a locked row. Outages use none.'),
  delayBetweenRetries: z
    .int()
    .min(0)
    .max(900_000)
    .default(1000)
    .describe('Milliseconds before the first retry of a record. Each further wait doubles, with jitter.'),
};
export type TargetSettings = z.output<z.ZodObject<typeof targetSettings>>;

const constant = z.union([z.string(), z.number(), z.boolean(), z.null()]);

const exitPolicy = z.union([
  z.enum(['keep', 'delete']),
  z.strictObject({ set: z.record(z.string(), constant) }),
]);
export type ExitPolicy = z.output<typeof exitPolicy>;

const brake = z.strictObject({
  deletesPerHour: z
    .int()
    .min(0)
    .default(500)
    .describe('Records deleted, or marked by a `set` policy, in any hour. The rest are held.'),
  clearsPerHour: z
    .int()
    .min(0)
    .default(1000)
    .describe('Records that have a field cleared in any hour. Further clears are held.'),
  mergesPerHour: z
    .int()
    .min(0)
    .default(1000)
    .describe('Merges in the target in any hour. The rest are held.'),
});

const verify = z.strictObject({
  everyHours: z.int().min(1).max(8760).default(168).describe('Hours from the start of one run to the next.'),
  repair: z
    .boolean()
    .default(false)
    .describe('Queues a repair for each difference, as `verify --repair` does.'),
});

const reference = z.strictObject({
  sync: z.string().describe('The sync that delivers the record referred to.'),
  field: z.string().optional().describe("The lookup field that gets that record's id."),
});

/** The ways in which one record refers to another. */
export const ROLES = ['parent', 'start', 'end'] as const;
export type Role = (typeof ROLES)[number];

/** Settings that every sync has, whatever its source and target. */
export const syncSettings = {
  mode: z
    .enum(['live', 'shadow', 'paused'])
    .default('live')
    .describe('`shadow` records what it would write and writes nothing; `paused` parks the work.'),
  ledger: z
    .string()
    .regex(/^[A-Za-z][\w-]{0,39}$/, 'must be the name that the sync had')
    .optional()
    .describe(
      'For a renamed sync: its first name. It keeps the ledger, counts and queued work of that name.',
    ),
  filter: z.string().optional().describe('CEL expression. Only records for which it is true are sent.'),
  onFilterExit: exitPolicy
    .default('keep')
    .describe('What happens to a delivered record that stops passing the filter.'),
  onDelete: exitPolicy.default('delete').describe('What happens to a record that the source deleted.'),
  onEnd: exitPolicy
    .default('keep')
    .describe('What happens to a delivered record once its end date has passed.'),
  onErase: exitPolicy
    .default('delete')
    .describe('What happens to a record that the source erased for privacy.'),
  processMerge: z
    .boolean()
    .default(true)
    .describe(
      "Merges the target's records when the source's merge. If false, each gets the winner's values.",
    ),
  matchOn: z
    .array(z.string())
    .default([])
    .describe(
      'Mapped fields that find an existing record with no link. One match is adopted; several are held.',
    ),
  existingId: z
    .string()
    .optional()
    .describe('CEL expression for the id of a record to update. The sync then creates and deletes nothing.'),
  callback: z
    .enum(['values', 'link'])
    .default('values')
    .describe('`values` puts what was sent under the crosswalk; `link` adds the crosswalk alone.'),
  syncBack: z
    .boolean()
    .default(true)
    .describe(
      'For edits sent to Reltio: writes the surviving values back at once, where a sync goes the other way.',
    ),
  parent: reference.optional().describe('For a sync of children: whose children they are.'),
  deleteRelatedObjects: z
    .boolean()
    .default(false)
    .describe(
      'For a sync of children: deletes a child whose value is removed, ignored or no longer operational.',
    ),
  start: reference.optional().describe("For a sync of relations: the record at the relation's start."),
  end: reference.optional().describe("For a sync of relations: the record at the relation's end."),
  brake: brake.prefault({}).describe('Limits past which destructive changes wait for `goldline approve`.'),
  verify: verify
    .optional()
    .describe('Compares the source with the target on a schedule. `status` shows the report.'),
  fields: z
    .record(z.string(), z.union([z.string(), z.strictObject({ value: constant })]))
    .default({})
    .describe('Target field to CEL expression, or to `{ value: CONSTANT }`.'),
};

/** One end of a sync. Its other settings belong to the connection's connector. */
export interface Endpoint {
  readonly connection: string;
  readonly [setting: string]: unknown;
}

/** Settings that every lookup has. */
export const lookupSettings = {
  by: z.string().min(1).describe('The field of the table that holds the key.'),
  key: z.string().describe('CEL expression for the key to look for.'),
};

/** Its other settings belong to the connection's connector. `tableName` is a CEL expression. */
export interface LookupSettings extends Endpoint, z.output<z.ZodObject<typeof lookupSettings>> {
  readonly tableName?: string | undefined;
}

export interface Sync extends z.output<z.ZodObject<typeof syncSettings>> {
  readonly name: string;
  /** Its name in the config file, where `underLedgerNames` has given it another. */
  readonly label?: string;
  /** In the deployed config, if hooks shape its records: a digest of their code. */
  readonly hooksDigest?: string | undefined;
  readonly from: Endpoint;
  readonly to: Endpoint;
  readonly lookups?: Readonly<Record<string, LookupSettings>> | undefined;
  /** The connection whose work queue has its keys: the target, or for a pull the source, as for its twin. */
  readonly runsOn: string;
}

/** Its other settings belong to its connector. */
export interface Connection {
  readonly name: string;
  readonly type: string;
  readonly secret?: string;
  readonly renamedFrom?: string | undefined;
  readonly [setting: string]: unknown;
}

/** A checked `goldline.yaml` with its defaults filled in. Plain JSON, as shipped beside the handlers. */
export interface Config {
  readonly name: string;
  /** The folder of saved schemas. `loadConfig` makes it absolute. */
  readonly schemas: string;
  /** The file of hooks. `loadConfig` makes it absolute, and once deployed it lies in the code folder. */
  readonly hooks?: string | undefined;
  readonly connections: Readonly<Record<string, Connection>>;
  readonly syncs: Readonly<Record<string, Sync>>;
  readonly retired?: Holdings | undefined;
}

/**
 * - `child`: one record for each value of an attribute, under the record of its `parent` sync.
 * - `junction`: one record for each relation, which refers to both of its ends.
 * - `lookup`: no record of its own. The end that names no field gets the other's id.
 */
export type SyncKind = 'record' | 'child' | 'junction' | 'lookup';

export function kindOf({ parent, start, end }: Sync): SyncKind {
  if (parent) return 'child';
  if (!start || !end) return 'record';
  return start.field && end.field ? 'junction' : 'lookup';
}

/** For a lookup: the end whose id the field takes, and the end whose record holds the field. */
export function lookupRoles({ start }: Sync): readonly ['start', 'end'] | readonly ['end', 'start'] {
  return start?.field ? ['start', 'end'] : ['end', 'start'];
}

/** The setting of a polled source. */
export function everyMinutes(byDefault: number): z.ZodDefault<z.ZodInt> {
  return z.int().min(1).max(10_080).default(byDefault).describe('Minutes between reads.');
}

/** The settings that the engine itself takes from a target's connection. */
export function targetSettingsOf(connection: Connection): TargetSettings {
  return z.object(targetSettings).parse(connection);
}
