import type { CompiledSync, Schemas } from '../../engine/connector.ts';
import type { TargetSchema } from '../../engine/target.ts';
import type { Shape } from '../../mapping/shape.ts';
import { converterFor } from './convert.ts';
import { descriptionSchema, NOTHING_YET, objectIn } from './description.ts';
import { findMisfits, findUntyped } from './fit.ts';
import { type Layout, layOut, newFieldsOf, unstreamedOf } from './layout.ts';
import { data360To } from './settings.ts';

export function savedNameOf(sync: CompiledSync): string {
  return `ingestion.${data360To.parse(sync.to).object}`;
}

export function savedLayout(sync: CompiledSync, schemas: Schemas, sourceShape: Shape | undefined): Layout {
  return layOut(sync, descriptionSchema.parse(schemas[savedNameOf(sync)] ?? NOTHING_YET), sourceShape);
}

/** What would be created, as lines for a person. None if all is there. */
export function describePlan(layout: Layout): string[] {
  const { to, description, columns, key, eventTime, stamp, category, isPartial } = layout;
  const types = new Map(newFieldsOf(layout).map(({ name, dataType }) => [name, dataType]));
  const added = description.stream ? unstreamedOf(layout) : columns.filter(({ isInSchema }) => !isInSchema);
  const width = Math.max(0, ...added.map(({ name }) => name.length));
  const lines = added.map(({ name, field }) => {
    const notes = [
      types.get(name) ?? 'in the schema already',
      name === key && 'primary key',
      name === eventTime && 'event time',
      name === stamp && 'the time of the write',
      field !== undefined && field !== name && `for ${field}`,
    ];
    return `  ${name.padEnd(width)}  ${notes.filter(Boolean).join(', ')}`;
  });
  if (description.stream) return lines.length > 0 ? [`These columns of ${to.object}:`, ...lines] : [];
  const parts = [
    !description.connector && 'the connector',
    !objectIn(description, to.object) && `the object ${to.object}`,
    `a data stream (${category}, ${isPartial ? 'partial' : 'upsert'})`,
  ];
  const list = new Intl.ListFormat('en').format(parts.filter((part) => part !== false));
  return [`${list.replace(/^./, (first) => first.toUpperCase())}:`, ...lines];
}

/** With nothing saved, it takes the org for an empty one. */
export function schemaFor(
  sync: CompiledSync,
  schemas: Schemas,
  sourceShape: Shape | undefined,
): TargetSchema {
  const layout = savedLayout(sync, schemas, sourceShape);
  const isAssumed = !Object.hasOwn(schemas, savedNameOf(sync));
  return {
    problems: findMisfits(layout),
    untyped: findUntyped(layout),
    convert: converterFor(layout),
    plan: describePlan(layout),
    isAssumed,
  };
}
