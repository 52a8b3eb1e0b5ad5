import * as z from 'zod';
import type { VendorResponse } from '../server.ts';
import { type Call, parameters } from './call.ts';
import type { Column, Table } from './table.ts';
import type { Tenant } from './tenant.ts';
import { isNumeric } from './values.ts';

const filterSchema = z.object({
  entityType: z.enum(['DataLakeObject', 'DataModelObject', 'CalculatedInsight']).optional(),
  entityCategory: z.enum(['Profile', 'Engagement', 'Related']).optional(),
  entityName: z.string().optional(),
});

function entityTypeOf(name: string): string {
  if (name.endsWith('__cio')) return 'CalculatedInsight';
  return name.endsWith('__dll') ? 'DataLakeObject' : 'DataModelObject';
}

const labelOf = ({ name, label }: { name: string; label?: string }) => label ?? name.replace(/__[a-z]+$/, '');

function entities(tenant: Tenant, call: Call) {
  const { entityType, entityCategory, entityName } = parameters(call, filterSchema);
  return [...tenant.tables.values()].flatMap((table) => {
    const { name, category: given = 'Other' } = table.spec;
    const category = given === 'Other' && tenant.switches.otherIsRelated ? 'Related' : given;
    const type = entityTypeOf(name);
    const matches =
      (entityType ?? type) === type &&
      (entityCategory ?? category) === category &&
      (entityName ?? name) === name;
    if (!matches || !table.isIn(call.dataSpace)) return [];
    return { table, type, heading: { name, displayName: labelOf(table.spec), category } };
  });
}

/** Those from the object and those to it, so that a relation to itself comes twice. */
function relationshipsOf(name: string, tenant: Tenant, dataSpace: string) {
  const all = [...tenant.tables.values()]
    .filter((table) => table.isIn(dataSpace))
    .flatMap(({ spec }) =>
      (spec.relations ?? []).map(({ field, to, toField, cardinality = 'NTOONE' }) => ({
        fromEntity: spec.name,
        toEntity: to,
        ...(entityTypeOf(spec.name) !== 'CalculatedInsight' && {
          fromEntityAttribute: field,
          toEntityAttribute: toField,
        }),
        cardinality,
      })),
    );
  return [...all.filter((one) => one.fromEntity === name), ...all.filter((one) => one.toEntity === name)];
}

function fieldsJson({ columns, spec }: Table, type: string) {
  const json = (column: Column) => ({
    name: column.name,
    displayName: labelOf(column),
    type: column.type,
    businessType: column.type === 'STRING' ? 'TEXT' : undefined,
    keyQualifier: columns.find(({ name }) => name === `KQ_${column.name}`)?.name,
  });
  if (type === 'CalculatedInsight') {
    const dimensions = columns.filter(({ queryType }) => !isNumeric(queryType)).map(json);
    const measures = columns.filter(({ queryType }) => isNumeric(queryType)).map(json);
    return { dimensions, measures, partitionBy: dimensions[0]?.name };
  }
  const primaryKeys = columns
    .filter(({ name }) => spec.primaryKeys.includes(name))
    .map((column) => ({
      name: column.name,
      displayName: labelOf(column),
      indexOrder: String(spec.primaryKeys.indexOf(column.name) + 1),
    }));
  return { fields: columns.map(json), primaryKeys, indexes: [] };
}

export function serveMetadata(tenant: Tenant, call: Call): VendorResponse {
  const metadata = entities(tenant, call).map(({ table, type, heading }) => ({
    ...heading,
    ...fieldsJson(table, type),
    relationships: relationshipsOf(heading.name, tenant, call.dataSpace),
  }));
  return { status: 200, body: { metadata } };
}

export function serveEntityList(tenant: Tenant, call: Call): VendorResponse {
  const metadata = entities(tenant, call).map(({ type, heading }) => ({ ...heading, type }));
  return { status: 200, body: { done: true, nextBatchId: null, metadata } };
}
