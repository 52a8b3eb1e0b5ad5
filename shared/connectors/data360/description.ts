import * as z from 'zod';
import { allFinished } from '../../engine/calls/batches.ts';
import { parseAnswer } from '../../engine/calls/http.ts';
import { FailureError } from '../../engine/failure.ts';
import type { Call, Data360Client } from './client.ts';
import { VENDOR } from './errors.ts';

const PAGE_SIZE = 200;
const UUID_SUFFIX = /_[\da-f]{8}(_[\da-f]{4}){3}_[\da-f]{12}$/i;

const optionalText = z.string().nullish();

const fieldSchema = z.object({ name: z.string(), label: optionalText, dataType: z.string() });
export type SchemaField = z.output<typeof fieldSchema>;

const objectSchema = z.object({
  name: z.string(),
  label: optionalText,
  availabilityStatus: optionalText,
  fields: z.array(fieldSchema),
});
export type SchemaObject = z.output<typeof objectSchema>;

const connectorSchema = z.object({ id: z.string(), name: z.string(), label: z.string(), status: z.string() });

const lakeFields = z.array(z.object({ name: z.string(), isPrimaryKey: z.boolean().nullish() })).nullish();

const streamSchema = z.object({
  name: z.string(),
  status: z.string(),
  refreshConfig: z.object({ refreshMode: optionalText }).nullish(),
  dataLakeObjectInfo: z.object({
    name: z.string(),
    category: optionalText,
    recordModifiedFieldName: optionalText,
    eventDateTimeFieldName: optionalText,
    dataSpaceInfo: z.array(z.object({ name: z.string() })).nullish(),
    fields: lakeFields,
    dataLakeFieldInfoRepresentation: lakeFields,
  }),
});
export type DataStream = z.output<typeof streamSchema>;

/** What an org has for one object. `validate --save-schemas` stores it. */
export const descriptionSchema = z.object({
  v: z.literal(1),
  dataSpace: z.string(),
  connector: connectorSchema.optional(),
  /** All of the connector's, since a schema is only ever written whole. */
  objects: z.array(objectSchema),
  stream: streamSchema.optional(),
  /** The date fields whose columns turn out to hold a time too. */
  timed: z.array(z.string()),
});
export type Description = z.output<typeof descriptionSchema>;

export const NOTHING_YET: Description = { v: 1, dataSpace: 'default', objects: [], timed: [] };

const metadataSchema = z.object({
  metadata: z.array(z.object({ fields: z.array(z.object({ name: z.string(), type: z.string() })) })),
});

/** The specification has `InUse` and `Active`, and the service says `In Use` and `ACTIVE`. */
export function isSameWord(one: string | null | undefined, other: string): boolean {
  const fold = (word: string) => word.replace(/[_ ]/g, '').toLowerCase();
  return fold(one ?? '') === fold(other);
}

function isInUse({ availabilityStatus }: SchemaObject): boolean {
  return isSameWord(availabilityStatus, 'InUse');
}

export function objectIn({ objects }: Description, object: string): SchemaObject | undefined {
  return objects.find(({ name }) => name === object);
}

export function lakeFieldsOf({ dataLakeObjectInfo: info }: DataStream) {
  return info.fields ?? info.dataLakeFieldInfoRepresentation ?? [];
}

export function connectorName({ settings }: Data360Client): string {
  if (settings.connector !== undefined) return settings.connector;
  const message = 'A Data 360 connection that is written to needs `connector`: an Ingestion API connector.';
  throw new FailureError({ kind: 'blocked', code: 'CONFIG', message });
}

async function listAll<Item extends z.ZodType>(
  client: Data360Client,
  call: Omit<Call, 'method'>,
  member: string,
  item: Item,
): Promise<z.output<Item>[]> {
  const items: z.output<Item>[] = [];
  for (;;) {
    const parameters = { ...call.parameters, limit: PAGE_SIZE, offset: items.length };
    const answer = await client.connect({ ...call, method: 'GET', parameters });
    const page = parseAnswer(VENDOR, z.looseObject({ nextPageUrl: optionalText }), answer);
    const listed = parseAnswer(VENDOR, z.array(item), page[member]);
    items.push(...listed);
    if (!page.nextPageUrl || listed.length === 0) return items;
  }
}

const listedSchema = z.looseObject({
  name: z.string(),
  label: optionalText,
  sourceFields: z.array(z.object({ name: z.string() })).nullish(),
});
type Listed = z.output<typeof listedSchema>;

/** No stream says which object it takes. Its label does until it is edited, and its name unless that was cut. */
function namedObject(client: Data360Client, { connector, objects }: Description, { name, label }: Listed) {
  const stem = name.replace(/_[\da-f]{8}$/i, '');
  return (
    objects.find((one) => label === `${connector?.label}-${one.name}`) ??
    objects.find((one) => stem === `${connectorName(client)}_${one.name}`.replaceAll('-', '_'))
  );
}

async function findStream(
  client: Data360Client,
  description: Description,
  object: SchemaObject,
  deadline: number,
): Promise<DataStream | undefined> {
  const { connector, objects } = description;
  const call = { path: '/data-streams', parameters: { connectionName: connector?.name ?? '' }, deadline };
  const listed = await listAll(client, call, 'dataStreams', listedSchema);
  const inDetail = async (summary: Listed): Promise<Listed> => {
    if (summary.refreshConfig && summary.sourceFields) return summary;
    const path = streamPath(summary.name);
    return parseAnswer(VENDOR, listedSchema, await client.connect({ method: 'GET', path, deadline }));
  };
  const byObject = Map.groupBy(listed, (one) => namedObject(client, description, one));
  const [named] = byObject.get(object) ?? [];
  if (named) return parseAnswer(VENDOR, streamSchema, await inDetail(named));

  const unclaimed = objects.filter((one) => !byObject.has(one) && isInUse(one));
  const fits = (stream: Listed, { fields }: SchemaObject) =>
    (stream.sourceFields ?? []).every(({ name }) => fields.some((field) => field.name === name));
  if (!unclaimed.includes(object)) return undefined;
  const unnamed = await allFinished((byObject.get(undefined) ?? []).map(inDetail));
  const fitting = unnamed.filter((stream) => fits(stream, object));
  if (fitting.length === 0) return undefined;
  // The object is in use, so one of those that fit is its stream.
  const own =
    fitting.length === 1
      ? fitting
      : fitting.filter((stream) => unclaimed.filter((one) => fits(stream, one)).length === 1);
  if (own.length === 1) return parseAnswer(VENDOR, streamSchema, own[0]);
  const message =
    `Nothing shows which data stream takes ${object.name}: ${fitting.map(({ name }) => name).join(' or ')}. ` +
    `Give it the label ${connector?.label}-${object.name} in Data 360.`;
  throw new FailureError({ kind: 'blocked', code: 'PROVISIONING', message });
}

/** Ingestion takes a connector's name without the UUID that the service appends to it. */
export async function findConnector(
  client: Data360Client,
  deadline: number,
): Promise<Description['connector']> {
  const call = { path: '/connections', parameters: { connectorType: 'IngestApi' }, deadline };
  const connectors = await listAll(client, call, 'connections', connectorSchema);
  return connectors.find(({ name }) => name.replace(UUID_SUFFIX, '') === connectorName(client));
}

/** Which of the types `Date` and `DateOnly` is a plain date is not documented. The metadata tells. */
async function findTimed(
  client: Data360Client,
  fields: readonly SchemaField[],
  stream: DataStream,
  deadline: number,
): Promise<string[]> {
  const dates = fields.filter(({ dataType }) => /^date_?(only)?$/i.test(dataType)).map(({ name }) => name);
  if (dates.length === 0) return [];
  const parameters = { dataspace: client.settings.dataSpace, entityName: stream.dataLakeObjectInfo.name };
  const answer = await client.connect({ method: 'GET', path: '/metadata', parameters, deadline });
  const columns = parseAnswer(VENDOR, metadataSchema, answer).metadata[0]?.fields ?? [];
  return dates.filter((date) =>
    columns.some(({ name, type }) => name === `${date}__c` && type === 'DATE_TIME'),
  );
}

async function readObjects(
  client: Data360Client,
  connectorId: string,
  deadline: number,
): Promise<SchemaObject[]> {
  const answer = await client.connect({ method: 'GET', path: schemaPath(connectorId), deadline });
  return parseAnswer(VENDOR, z.object({ schemas: z.array(objectSchema) }), answer).schemas;
}

export async function describe(
  client: Data360Client,
  object: string,
  deadline: number,
): Promise<Description> {
  const connector = await findConnector(client, deadline);
  const empty = { ...NOTHING_YET, dataSpace: client.settings.dataSpace };
  if (!connector) return empty;
  const description = { ...empty, connector, objects: await readObjects(client, connector.id, deadline) };
  const own = objectIn(description, object);
  const stream = own && (await findStream(client, description, own, deadline));
  if (!stream) return description;
  // The stream may have come into use since the schema was read, which must not pass for a broken schema.
  const isBehind = isSameWord(stream.status, 'Active') && !isInUse(own);
  const objects = isBehind ? await readObjects(client, connector.id, deadline) : description.objects;
  const fields = objects.find(({ name }) => name === object)?.fields ?? [];
  return { ...description, objects, stream, timed: await findTimed(client, fields, stream, deadline) };
}

export function schemaPath(connectorId: string): string {
  return `/connections/${encodeURIComponent(connectorId)}/schema`;
}

export function streamPath(name: string): string {
  return `/data-streams/${encodeURIComponent(name)}`;
}
