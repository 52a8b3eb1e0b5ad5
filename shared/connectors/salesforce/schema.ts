import type { CompiledSync } from '../../engine/connector.ts';
import { failed } from '../../engine/failure.ts';
import type { Destination, TargetSchema } from '../../engine/target.ts';
import type { Fields, Value } from '../../mapping/shape.ts';
import type { Describe, Field } from './describe.ts';
import { ObjectFields } from './fields.ts';
import { findMisfits } from './fit.ts';
import { idOfObject } from './ids.ts';
import { findReferences } from './references.ts';
import { type SalesforceTo, salesforceTo } from './settings.ts';
import { Refusal } from './values.ts';

export interface ObjectSchema extends TargetSchema {
  readonly object: string;
  readonly to: SalesforceTo;
  readonly keyField: Field | undefined;
  readonly referenceFields: Destination['referenceFields'];
  /** Those of `referenceFields` that only a new record takes. */
  readonly createOnly: readonly string[];
  /** `matchOn`, and the references: one parent's child must never be taken for another's. */
  readonly matchFields: readonly Field[];
  /** Field names ignore letter case. */
  field(name: string): Field | undefined;
  /** An id as the API spells it, or undefined if no record of this object could have it. */
  recordId(text: string): string | undefined;
  /** The id of the record that a write of these fields is most likely to lock besides its own. */
  parentOf(fields: Fields): Value | undefined;
}

const NO_PARENTS = new Set(['User', 'RecordType']);

/** Holds a sync against an sObject's describe. `parent` is the describe that `parentToDescribe` names. */
export function schemaFor(sync: CompiledSync, describe: Describe, parent?: Describe): ObjectSchema {
  const to = salesforceTo.parse(sync.to);
  const fields = new ObjectFields(describe);
  const found = findReferences({ sync, describe, fields, parent });
  const references = [...found.references.values()];
  const lookups = describe.fields.filter(
    ({ createable, referenceTo }) => createable && referenceTo.some((object) => !NO_PARENTS.has(object)),
  );
  const parentFields = [...references, ...lookups].map(({ name }) => name);
  const matchOn = sync.matchOn.flatMap((name) => fields.named(name) ?? []);
  const hasPersons = describe.name === 'Account' && fields.named('IsPersonAccount') !== undefined;

  function convert(record: Fields): ReturnType<TargetSchema['convert']> {
    const converted: Record<string, Value> = {};
    // Salesforce makes a person's Name from its parts, and refuses one that is sent.
    const derived = hasPersons && hasLastName(record) ? fields.named('Name') : undefined;
    for (const name in record) {
      const field = fields.named(name);
      if (field && field === derived) continue;
      const value = field ? fields.convert(field, record[name] ?? null) : fields.unknown(name);
      if (value instanceof Refusal) {
        const message = `${name} ${value.message}`;
        return failed({ kind: 'permanent', code: value.code, field: name, message });
      }
      if (field && value !== undefined) converted[field.name] = value;
    }
    return { status: 'converted', fields: converted };
  }

  return {
    object: describe.name,
    to,
    problems: [...found.problems, ...findMisfits({ sync, to, describe, fields, references })],
    keyField: sync.keyField ? fields.named(sync.keyField) : undefined,
    referenceFields: Object.fromEntries([...found.references].map(([role, { name }]) => [role, name])),
    createOnly: references.filter(({ updateable }) => !updateable).map(({ name }) => name),
    matchFields: [...new Set([...matchOn, ...references])],
    convert,
    field: (name) => fields.named(name),
    recordId: (text) => idOfObject(describe, text),
    parentOf: (record) => record[parentFields.find((name) => record[name]) ?? ''],
  };
}

/** Describe does not say which record types are for persons, but only a person has a last name. */
function hasLastName(record: Fields): boolean {
  return Object.entries(record).some(
    ([name, value]) => name.toLowerCase() === 'lastname' && String(value ?? '').trim() !== '',
  );
}
