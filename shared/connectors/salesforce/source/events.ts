import * as z from 'zod';
import type { CompiledSync } from '../../../engine/connector.ts';
import { ROLES } from '../../../engine/settings.ts';
import { type EventReader, MalformedInput, type Routed } from '../../../engine/source.ts';
import { isSameName } from '../describe.ts';
import { fullId } from '../ids.ts';
import { salesforceFrom, salesforceTo } from '../settings.ts';
import { namesRead } from './view.ts';

const headerSchema = z.object({
  entityName: z.string(),
  changeType: z.string(),
  recordIds: z.array(z.string()),
  changedFields: z.array(z.string()).nullish(),
});
type Header = z.output<typeof headerSchema>;

const envelopeSchema = z.object({
  detail: z.object({ payload: z.object({ ChangeEventHeader: headerSchema }) }),
});

/** A person account keeps these on its contact, so the account's own event does not list them. */
const PERSON_FIELD = /^(Person\w+|\w+__pc|FirstName|MiddleName|LastName|Salutation|Suffix)$/i;
/** A bitmap of fields, as the Pub/Sub API writes one, names nothing that can be compared. */
const FIELD_NAME = /^[A-Za-z][\w.]*$/;

function parseHeader(body: string): Header {
  let json: unknown;
  try {
    json = JSON.parse(body);
  } catch {
    throw new MalformedInput('The message is not JSON.');
  }
  const { data, error } = envelopeSchema.safeParse(json);
  if (data) return data.detail.payload.ChangeEventHeader;
  const place = error.issues[0]?.path.join('.') || 'the top level';
  throw new MalformedInput(`The message is not a change event from Event Relay, at ${place}.`);
}

/** In lower case. Undefined when any change may matter. */
function namesWatched(sync: CompiledSync): string[] | undefined {
  const { object, recordType } = salesforceFrom.parse(sync.from);
  const read = namesRead(sync);
  // Only the describe can name a parent's field that is left out.
  if (!read || (sync.parent && !sync.parent.field)) return undefined;
  if (isSameName(object, 'Account') && read.some((name) => PERSON_FIELD.test(name))) return undefined;
  const names = [
    ...read,
    ...ROLES.map((role) => sync[role]?.field),
    recordType && 'RecordTypeId',
    sync.twin && salesforceTo.parse(sync.twin.to).externalId,
    // No event lists SystemModstamp, which changes whenever this does.
    read.includes('SystemModstamp') && 'LastModifiedDate',
  ];
  return names.flatMap((name) => (name ? name.toLowerCase() : []));
}

/** A compound's parts fill one another, as a state's code does its name, so each stands for all of them. */
function touches(changed: string, watched: readonly string[]): boolean {
  if (!FIELD_NAME.test(changed)) return true;
  const [name = '', part] = changed.toLowerCase().split('.');
  if (watched.includes(name)) return true;
  if (name === 'name') return watched.some((one) => /^(\w+name|salutation|suffix)$/.test(one));
  if (part === undefined && !name.endsWith('address')) return false;
  const prefix = name.replace(/(address|c)$/, '');
  return watched.some((one) => one.startsWith(prefix));
}

function route(sync: string, watched: readonly string[] | undefined, header: Header): Routed[] {
  const { changeType, recordIds, changedFields } = header;
  const keys = recordIds.flatMap((id) => fullId(id) ?? []);
  const isHarmless =
    changeType === 'UPDATE' &&
    watched &&
    changedFields?.length &&
    !changedFields.some((changed) => touches(changed, watched));
  if (isHarmless) return recordIds.map(() => ({ sync, dropped: 'unmapped' }));
  if (changeType === 'GAP_OVERFLOW') return [{ sync, dropped: 'polled' }];
  const gone = changeType === 'DELETE' || changeType === 'GAP_DELETE' || undefined;
  const hints = [...new Set(keys)].map((key) => ({ sync, key, gone }));
  // A wildcard, such as 001*, stands for every record.
  return keys.length < recordIds.length ? [...hints, { sync, dropped: 'polled' }] : hints;
}

/** Who made a change says nothing: a trigger can change other fields within Goldline's own write. */
export function eventReader(syncs: readonly CompiledSync[]): EventReader {
  const readers = syncs.map((sync) => ({
    name: sync.name,
    object: salesforceFrom.parse(sync.from).object,
    watched: namesWatched(sync),
  }));
  return ({ body }) => {
    const header = parseHeader(body);
    return readers
      .filter(({ object }) => isSameName(object, header.entityName))
      .flatMap(({ name, watched }) => route(name, watched, header));
  };
}
