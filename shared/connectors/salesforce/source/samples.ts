import * as z from 'zod';
import type { CompiledSync } from '../../../engine/connector.ts';
import type { Sample, SampleReader } from '../../../engine/source.ts';
import { didYouMean } from '../../../mapping/suggest.ts';
import { isSameName } from '../describe.ts';
import { fullId } from '../ids.ts';
import type { Row } from '../lookups.ts';
import { salesforceFrom } from '../settings.ts';
import { scopeOf } from './hooks.ts';
import type { Selection } from './selection.ts';
import { namesRead, recordOf } from './view.ts';

const pageSchema = z.object({ records: z.array(z.unknown()) });
/** The Salesforce CLI wraps what it prints as `result`. */
const printedSchema = z.object({ status: z.number(), result: z.unknown() });
const recordSchema = z.looseObject({
  Id: z.string(),
  attributes: z.object({ type: z.string() }).optional(),
});

const API_DATETIME = /^\d{4}-\d\d-\d\dT[\d:.]+[+-]\d{4}$/;

function itemsOf(document: unknown): readonly unknown[] {
  const content = printedSchema.safeParse(document).data?.result ?? document;
  return pageSchema.safeParse(content).data?.records ?? [content];
}

/** Reads records and query results as the API gives them. Without a saved describe, a value is its own type. */
export function sampleReader(sync: CompiledSync, selection: Selection | undefined): SampleReader {
  const { object, recordType } = salesforceFrom.parse(sync.from);
  const named = namesRead(sync);
  const seen = new Set<string>();

  function untypedScope(row: Row) {
    const typeOf = (name: string) => (API_DATETIME.test(String(row[name])) ? 'datetime' : 'string');
    const fields = (named ?? Object.keys(row)).map((name) => ({ name, type: typeOf(name) }));
    return scopeOf(row.Id, recordOf(fields, row), sync.hooks);
  }

  function read(item: unknown): Sample {
    const { attributes, ...record } = recordSchema.safeParse(item).data ?? { Id: '' };
    const key = fullId(record.Id);
    if (!key) {
      return { key: null, outcome: 'failed', reason: 'It is not a record with an Id. Add Id to the query.' };
    }
    const row: Row = { ...record, Id: key };
    const filtered = (reason: string): Sample => ({ key, outcome: 'filtered', reason });
    if (attributes && !isSameName(attributes.type, object))
      return filtered(`other-type: the sync reads ${object}`);
    for (const name in row) seen.add(name);
    if ((!recordType || 'RecordTypeId' in row) && selection?.isOtherType(row))
      return filtered(`other-type: the sync reads ${recordType ?? 'no person accounts'}`);
    if (row.IsDeleted === true) return filtered('deleted: there is nothing to map');
    return { key, scope: selection?.scopeOf(row) ?? untypedScope(row), ended: false };
  }

  function warnings(): string[] {
    if (seen.size === 0) return [];
    const unseen = (named ?? []).filter((name) => !seen.has(name));
    const isTypeChecked = !recordType || (selection && seen.has('RecordTypeId'));
    return [
      ...unseen.map((name) => `No record has ${name}, so it reads as null.${didYouMean(name, seen)}`),
      ...(isTypeChecked ? [] : ['recordType was not applied. It needs a saved schema, and RecordTypeId.']),
    ];
  }

  return { read: (document) => [document].flat().values().flatMap(itemsOf).map(read), warnings };
}
