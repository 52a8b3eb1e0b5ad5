import * as z from 'zod';
import expected from '../../examples/demo/expected.json' with { type: 'json' };
import type { Pipeline } from '../../local/pipeline.ts';
import { crosswalksSchema } from '../../shared/connectors/reltio/entity.ts';

/** Its first field is the name that it goes by. */
export type Row = Readonly<Record<string, unknown>>;

/** What one object, list or table of a vendor holds, and what it must hold when the story ends. */
export interface Holding {
  readonly vendor: string;
  readonly object: string;
  /** By the vendor's id, with the fields that `wanted` has. */
  readonly rows: ReadonlyMap<unknown, Row>;
  /** Written down as data, so that no mapping code vouches for itself. */
  readonly wanted: readonly Row[];
}

/** Gives an object's rows, each with its `Id`. */
type Reader = (pipeline: Pipeline, object: string) => Row[];

const valuesSchema = z.record(z.string(), z.array(z.object({ ov: z.boolean(), value: z.unknown() })));

const readReltio: Reader = (pipeline, type) => {
  const reltio = pipeline.reltio();
  return reltio.ids(type).map((Id) => {
    const { attributes, crosswalks } = reltio.entity(Id) ?? {};
    const golden = Object.entries(valuesSchema.parse(attributes)).map(([name, values]) => [
      name,
      values.find(({ ov }) => ov)?.value,
    ]);
    const sources = crosswalksSchema.parse(crosswalks).map((one) => one.type.split('/').at(-1));
    return { Id, ...Object.fromEntries(golden), crosswalks: sources.sort().join(', ') };
  });
};

const readSalesforce: Reader = (pipeline, object) => {
  const org = pipeline.salesforce();
  const accounts = new Map<unknown, unknown>(org.records('Account').map(({ Id, Name }) => [Id, Name]));
  return org.records(object).map((row) => {
    const accountId = row.AccountId ?? row.Account__c;
    return { ...row, Account: accounts.get(accountId) ?? accountId };
  });
};

const readMarketingCloud: Reader = (pipeline, object) => {
  const account = pipeline.simulator('marketing-cloud');
  if (account.tables().some(({ name }) => name === object))
    return account.rows(object).map((row) => ({ Id: row.SubscriberKey, ...row }));
  return account.subscribers().flatMap(({ id, emailAddress, attributes, status, lists }) => {
    const Status = object === 'Subscriber' ? status : lists[object];
    const name = attributes['First Name'] ?? emailAddress;
    return Status ? { Id: id, name, EmailAddress: emailAddress, Status } : [];
  });
};

const readData360: Reader = (pipeline, object) => {
  const lake = pipeline.simulator('data360');
  return lake.streams.size === 0 ? [] : lake.records(object).map((row) => ({ Id: row.person_id, ...row }));
};

export const VENDORS = [
  { vendor: 'Reltio', type: 'reltio', read: readReltio },
  { vendor: 'Salesforce', type: 'salesforce', read: readSalesforce },
  { vendor: 'Marketing Cloud', type: 'marketing-cloud', read: readMarketingCloud },
  { vendor: 'Data 360', type: 'data360', read: readData360 },
] as const;

/** Looks inside the simulators, past all of Goldline's clients. */
export function readHoldings(pipeline: Pipeline): Holding[] {
  return VENDORS.flatMap(({ vendor, read }) =>
    Object.entries<readonly Row[]>(expected[vendor]).map(([object, wanted]) => {
      const fields = Object.keys(wanted[0] ?? {});
      const narrow = (row: Row) => Object.fromEntries(fields.map((field) => [field, row[field] ?? null]));
      const rows = new Map(read(pipeline, object).map((row) => [row.Id, narrow(row)]));
      return { vendor, object, rows, wanted };
    }),
  );
}

export function nameOf(row: Row): string {
  return String(Object.values(row)[0]);
}

export function differingFields(row: Row, other: Row): string[] {
  return Object.keys(row).filter((field) => row[field] !== other[field]);
}
