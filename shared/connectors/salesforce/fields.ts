import type { Value } from '../../mapping/shape.ts';
import { didYouMean } from '../../mapping/suggest.ts';
import { type Describe, type Field, isSameName } from './describe.ts';
import { fullId } from './ids.ts';
import { convertValue, Refusal } from './values.ts';

type Converted = ReturnType<typeof convertValue>;

const PLACE_CODE = /^\w*(State|Country)Code$/;

/** An object's fields, with the rules that a field's own describe does not hold. */
export class ObjectFields {
  readonly #describe: Describe;
  readonly #byName = new Map<string, Field>();
  readonly #converters = new Map<Field, (value: Value) => Converted>();

  constructor(describe: Describe) {
    this.#describe = describe;
    for (const field of describe.fields) {
      this.#byName.set(field.name.toLowerCase(), field).set(field.name, field);
      if (field.name === 'RecordTypeId') this.#converters.set(field, (value) => this.#toRecordType(value));
      if (field.type === 'picklist' && PLACE_CODE.test(field.name)) {
        this.#converters.set(field, placeCodeConverter(field));
      }
    }
  }

  /** Field names ignore letter case. */
  named(name: string): Field | undefined {
    return this.#byName.get(name) ?? this.#byName.get(name.toLowerCase());
  }

  unknown(name: string): Refusal {
    const names = this.#describe.fields.map((field) => field.name);
    const message = `is not a field of ${this.#describe.name}, or is hidden from the integration user.`;
    return new Refusal('INVALID_FIELD', message + didYouMean(name, names));
  }

  convert(field: Field, value: Value): Converted {
    const converter = this.#converters.get(field);
    return converter ? converter(value) : convertValue(field, value);
  }

  /** A record cannot be without a type, so a null leaves the choice to Salesforce. */
  #toRecordType(value: Value): Converted {
    const text = String(value ?? '').trim();
    if (text === '') return undefined;
    const id = fullId(text);
    const usable = this.#describe.recordTypeInfos.filter(({ active, available }) => active && available);
    const type = usable.find((one) => one.recordTypeId === id || isSameName(one.developerName, text));
    if (type) return type.recordTypeId;
    const names = usable.map((one) => one.developerName ?? one.recordTypeId).join(', ');
    const message = `must be the id or developer name of a record type that the integration user has: ${names}.`;
    return new Refusal('INVALID_RECORD_TYPE', message);
  }
}

/** A state or country picklist takes only its own codes, whatever describe says. A name stands for its code. */
function placeCodeConverter(field: Field): (value: Value) => Converted {
  const restricted = { ...field, restrictedPicklist: true };
  const active = (field.picklistValues ?? []).filter((choice) => choice.active);
  const byLabel = Map.groupBy(active, ({ label }) => label?.toLowerCase());
  return (value) => {
    const named = byLabel.get(String(value).trim().toLowerCase()) ?? [];
    const [code, rival] = new Set(named.map((choice) => choice.value));
    return convertValue(restricted, code && !rival ? code : value);
  };
}
