import * as z from 'zod';
import {
  alternativesOf,
  endpointSchema,
  fileSchema,
  syncSchema,
  toJsonSchema,
} from '../../shared/config/schema.ts';
import { connectors } from '../../shared/connectors/registry.ts';
import { namingSettings } from '../../shared/engine/settings.ts';
import { feedSettings } from '../../shared/feeds/settings.ts';

const code = (value) => `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;

function describeType(schema) {
  const names = alternativesOf(schema).flatMap((one) => {
    if (one.enum || one.const) return (one.enum ?? [one.const]).map(code);
    if (one.type === 'array') return `list of ${describeType(one.items)}`;
    if (one.type === 'object')
      return one === schema || Object.keys(one.properties).length === 0
        ? 'section'
        : code(`{ ${Object.keys(one.properties)}: ... }`);
    if (one.type === 'string') return 'text';
    if (one.minimum === undefined) return one.type;
    const upper = one.maximum < Number.MAX_SAFE_INTEGER ? ` to ${one.maximum}` : '';
    return `${one.type} from ${one.minimum}${upper}`;
  });
  return names.join(' or ');
}

function rowsOf({ properties = {}, required = [] }, prefix = '') {
  // What must be written comes first.
  const entries = Object.entries(properties).toSorted(
    ([a], [b]) => required.includes(b) - required.includes(a),
  );
  return entries.flatMap(([key, schema]) => {
    const fallback = schema.default === undefined || schema.properties ? '' : code(schema.default);
    const cells = [
      code(prefix + key),
      describeType(schema),
      required.includes(key) ? 'required' : fallback,
      schema.description ?? '',
    ];
    return [`| ${cells.join(' | ')} |`, ...rowsOf(schema, `${prefix}${key}.`)];
  });
}

function table(heading, schema) {
  if (!schema) return [];
  const head = ['| Key | Type | Default | Meaning |', '| --- | --- | --- | --- |'];
  return [`### ${heading}`, [...head, ...rowsOf(toJsonSchema(schema))].join('\n')];
}

/** The reference tables of docs/configuration.md. */
export function renderReference() {
  const section = z.object({});
  return [
    ...table('Top level', fileSchema(z.string(), section, section)),
    ...table('A sync', syncSchema(section, section, section)),
    ...table('A feed', feedSettings),
    ...table('Every connection', z.object(namingSettings)),
    ...connectors.flatMap((connector) => [
      ...table(`A \`${connector.type}\` connection`, connector.connection),
      ...table(`\`from\` a \`${connector.type}\` connection`, endpointSchema(connector, 'from')),
      ...table(`\`to\` a \`${connector.type}\` connection`, endpointSchema(connector, 'to')),
      ...table(`A lookup in a \`${connector.type}\` connection`, endpointSchema(connector, 'lookups')),
    ]),
  ].join('\n\n');
}
