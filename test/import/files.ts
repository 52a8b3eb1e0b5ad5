import { readFileSync } from 'node:fs';
import { parseConfig } from '../../shared/config/load.ts';
import { parseModel } from '../../shared/connectors/reltio/model.ts';
import { importReltioConnector } from '../../shared/import/import.ts';

export const PROFILE = {
  reltio: { tenantUrl: 'https://tenant.example.com/reltio/api/T1', username: 'sync', deltaFiltering: true },
  salesforce: { loginUrl: 'https://crm.example.com' },
};

/** Writes `@Phone.Type` as that attribute's URI. */
export function withUris(text, type = 'entityTypes/Contact') {
  const uri = (path) => [`configuration/${type}`, ...path.split('.')].join('/attributes/');
  return text.replace(/@([\w.-]*\w)/g, (_, path) => uri(path));
}

export function mapped(fields, type = undefined) {
  return Object.entries(fields).map(([sfdcAttrName, value]) => ({
    sfdcAttrName,
    value: withUris(value, type),
  }));
}

export function item(toSalesforce = {}, more = {}) {
  return {
    reltioObjectType: 'configuration/entityTypes/Contact',
    sobject: 'Contact',
    sfdcSource: 'configuration/sources/SFDC',
    to_salesforce: { attributeMapping: mapped({ LastName: '@LastName' }), ...toSalesforce },
    ...more,
  };
}

/** Text goes in as it is, and anything else as JSON. The config is loaded from its YAML. */
export function imported(
  mapping,
  { profile = PROFILE, configuration = undefined, profileName = undefined, describes = [] } = {},
) {
  const file = (name, content) => ({
    name,
    text: typeof content === 'string' ? content : JSON.stringify(content, null, 2),
  });
  const result = importReltioConnector({
    profile: file('profile.json', profile),
    mapping: file('mapping.json', mapping),
    profileName,
    saved: configuration && { folder: 'schemas', configuration, model: parseModel(configuration), describes },
  });
  return {
    ...result,
    config: result.text && parseConfig(result.text),
    said: result.notes.map(({ kind, path, message }) => `${kind} ${path}: ${message}`).join('\n'),
  };
}

export function example(name) {
  return readFileSync(new URL(`../../examples/reltio-connector/${name}`, import.meta.url), 'utf8');
}
