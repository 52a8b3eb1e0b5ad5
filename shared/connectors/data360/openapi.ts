import { mappingError } from '../../engine/failure.ts';
import type { SchemaField } from './description.ts';
import { findProblems } from './fit.ts';
import { kindOfField, type Layout, newFieldsOf } from './layout.ts';

const PROPERTIES = {
  text: { type: 'string' },
  number: { type: 'number' },
  boolean: { type: 'boolean' },
  date: { type: 'string', format: 'date' },
  datetime: { type: 'string', format: 'date-time' },
};

function propertyOf(field: SchemaField): object {
  const format = /^(email|phone|url)$/i.test(field.dataType) && { format: field.dataType.toLowerCase() };
  return { ...PROPERTIES[kindOfField(field)], ...format };
}

/** The connector's whole schema, since an upload may leave out nothing that is there. */
export function openApiOf(layouts: readonly Layout[]): object {
  const problems = layouts.flatMap((layout) => findProblems(layout));
  if (problems.length > 0) throw mappingError(problems);
  const parts = [
    ...layouts.flatMap(({ description }) => description.objects),
    ...layouts.map((layout) => ({ name: layout.to.object, fields: newFieldsOf(layout) })),
  ];
  const schemas = [...Map.groupBy(parts, ({ name }) => name)].map(([name, own]) => {
    const properties = own.flatMap(({ fields }) => fields.map((field) => [field.name, propertyOf(field)]));
    return [name, { type: 'object', properties: Object.fromEntries(properties) }];
  });
  return { openapi: '3.0.3', components: { schemas: Object.fromEntries(schemas) } };
}
