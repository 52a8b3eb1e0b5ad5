import type { Random } from '../local/random.ts';
import type { PlainAttributes } from '../local/simulators/reltio/controls.ts';
import type { Fields } from '../shared/mapping/shape.ts';

/** A value for Reltio, drawn together with the fields that it must give, so that no mapping is trusted. */
export interface Drawn {
  readonly value: PlainAttributes[string];
  readonly fields: Fields;
}

const SYLLABLES = ['ka', 'lo', 'mi', 'ren', 'tu', 'sa', 'vé', 'dor', 'ni', 'ash', 'bel', 'ço', 'ya', 'wen'];
const DAY_MS = 86_400_000;

export function pick<Item>(items: readonly Item[], random: Random): Item {
  const item = items[Math.floor(random() * items.length)];
  if (item === undefined) throw new Error('There is nothing to pick from.');
  return item;
}

export function digits(count: number, random: Random): string {
  return String(Math.floor(random() * 10 ** count)).padStart(count, '0');
}

function word(random: Random): string {
  const text = Array.from({ length: pick([2, 3, 4], random) }, () => pick(SYLLABLES, random)).join('');
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function words(count: number): (random: Random) => string {
  return (random) => Array.from({ length: count }, () => word(random)).join(' ');
}

type Scalar = string | number | boolean | null;

function copiedTo(field: string, draw: (random: Random) => Scalar): (random: Random) => Drawn {
  return (random) => {
    const value = draw(random);
    return { value, fields: { [field]: value } };
  };
}

export const MAPPED: Readonly<Record<string, (random: Random) => Drawn>> = {
  FirstName: copiedTo('FirstName', word),
  MiddleName: copiedTo('Middle_Name__c', (random) => (random() < 0.3 ? null : word(random))),
  LastName: copiedTo('LastName', word),
  Title: copiedTo('Title', words(2)),
  Department: copiedTo('Department', word),
  DoB: copiedTo('Birthdate', (random) => new Date(random() * 12_000 * DAY_MS).toISOString().slice(0, 10)),
  Age: copiedTo('Age__c', (random) => 18 + Math.floor(random() * 70)),
  Active: copiedTo('Active__c', (random) => random() < 0.8),
  Street: copiedTo('MailingStreet', (random) => `${digits(3, random)} ${word(random)} Road`),
  City: copiedTo('MailingCity', word),
  PostalCode: copiedTo('MailingPostalCode', (random) => digits(5, random)),
  Country: copiedTo('MailingCountry', (random) => pick(['Canada', 'France', 'Japan', 'Kenya'], random)),
  Description: copiedTo('Description', words(12)),
  OptedOut: copiedTo('HasOptedOutOfEmail', (random) => random() < 0.2),
  Gender(random) {
    const label = pick(['Female', 'Male', 'Unknown'], random);
    return { value: label, fields: { Gender__c: label.charAt(0) } };
  },
  MemberNumber(random) {
    const value = digits(8, random);
    return { value, fields: { Member_Code__c: `M-${value}` } };
  },
  Email(random) {
    const Email = `person${digits(9, random)}@example.com`;
    return { value: { Type: 'Work', Email }, fields: { Email } };
  },
  Phone(random) {
    const fields = { Phone: `+1 555 ${digits(7, random)}`, MobilePhone: `+1 555 ${digits(7, random)}` };
    const value = [
      { Type: 'Mobile', Number: fields.MobilePhone },
      { Type: 'Work', Number: fields.Phone },
    ];
    return { value, fields };
  },
};

export const UNMAPPED: Readonly<Record<string, (random: Random) => PlainAttributes[string]>> = {
  Status: (random) => `Reviewed ${digits(9, random)}`,
  InternalRating: (random) => digits(9, random),
  Identifiers: (random) => ({ Type: 'Loyalty', ID: digits(9, random) }),
};
