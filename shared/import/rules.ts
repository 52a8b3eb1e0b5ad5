import type { FieldRule } from '../mapping/mapping.ts';
import type { Context } from './attributes.ts';
import { CLOSED_FILTER, type DraftSync, FIELD_ACTION, FILTER_ACTION } from './draft.ts';
import { translateFilter } from './filters.ts';
import type { Part } from './json-file.ts';
import type { Report } from './report.ts';
import { attributeVocabulary } from './selection.ts';
import { translateValue } from './values.ts';
import type { Vocabulary } from './vocabulary.ts';

const COMPARE = 'Compare a preview with what the connector wrote to Salesforce.';

export function readFieldName(part: Part): string {
  const name = part.text();
  if (!/^[A-Za-z]\w*$/.test(name)) throw part.error('This is not the API name of a field.');
  return name.toLowerCase() === 'recordtypeid' ? 'RecordTypeId' : name;
}

/** Undefined when the section has no filter. */
export function readFilter(
  section: Part,
  vocabularyAt: (part: Part) => Vocabulary,
  report: Report,
): string | undefined {
  const filter = section.get('filter');
  if (!filter || (filter.type === 'string' && /^(\[\s*\])?$/.test(filter.text()))) return undefined;
  const translate = () => translateFilter(filter.text(), vocabularyAt(filter));
  return report.attempt(filter, FILTER_ACTION, translate) ?? CLOSED_FILTER;
}

/** Gives a sync to Salesforce the `filter` and the `attributeMapping` of a section. */
export function addRules(
  sync: DraftSync,
  section: Part,
  scope: Omit<Context, 'doubt'>,
  report: Report,
): void {
  const vocabularyAt = (part: Part) =>
    attributeVocabulary({ ...scope, doubt: (message) => report.add('check', part, message, COMPARE) });
  sync.settings.filter = readFilter(section, vocabularyAt, report);
  sync.origins.set('filter', section.get('filter') ?? section);

  const fields = new Map<string, FieldRule>();
  for (const entry of section.get('attributeMapping')?.items() ?? []) {
    const name = report.attempt(entry, FIELD_ACTION, () => readFieldName(entry.need('sfdcAttrName')));
    if (name === undefined) continue;
    const rule = report.attempt(entry.get('value') ?? entry, FIELD_ACTION, () => {
      const value = entry.need('value');
      if (fields.has(name)) throw entry.error(`${name} is mapped twice, and the first was taken.`);
      sync.origins.set(`fields.${name}`, value);
      return translateValue(value.text(), vocabularyAt(value));
    });
    if (rule !== undefined) fields.set(name, rule);
    else if (!fields.has(name)) sync.leftOut.push(name);
    report.addUnreadKeys(entry);
  }
  sync.settings.fields = Object.fromEntries(fields);

  const fixedType = sync.origins.get('to.recordType');
  if (fixedType && fields.has('RecordTypeId')) {
    sync.settings.to.recordType = undefined;
    report.add(
      'check',
      fixedType,
      'The record type is also computed, and the computed one was taken.',
      COMPARE,
    );
  }
}
