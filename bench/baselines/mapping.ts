import type { Attributes, Entity } from './reltio.ts';

export const MAPPED_ATTRIBUTES: readonly string[] = [
  ...['FirstName', 'MiddleName', 'LastName', 'Title', 'Department', 'DoB', 'Age', 'Active', 'Gender'],
  ...['MemberNumber', 'Email', 'Phone', 'Street', 'City', 'PostalCode', 'Country', 'Description', 'OptedOut'],
];

function text(attributes: Attributes | undefined, name: string): string | null {
  const value = attributes?.[name]?.[0]?.value;
  return typeof value === 'string' ? value : null;
}

function nested(attributes: Attributes, name: string): Attributes[] {
  return attributes[name]?.flatMap(({ value }) => (typeof value === 'object' ? [value] : [])) ?? [];
}

export function toContact({ uri, attributes }: Entity): Record<string, string | number | boolean | null> {
  const phones = nested(attributes, 'Phone');
  const phoneOfType = (type: string) => phones.find((phone) => text(phone, 'Type') === type);
  const age = text(attributes, 'Age');
  return {
    Reltio_Id__c: uri.slice('entities/'.length),
    FirstName: text(attributes, 'FirstName'),
    Middle_Name__c: text(attributes, 'MiddleName'),
    LastName: text(attributes, 'LastName'),
    Title: text(attributes, 'Title'),
    Department: text(attributes, 'Department'),
    Birthdate: text(attributes, 'DoB'),
    Age__c: age === null ? null : Number(age),
    Active__c: text(attributes, 'Active') === 'true',
    Gender__c: attributes.Gender?.[0]?.lookupCode ?? null,
    Member_Code__c: `M-${text(attributes, 'MemberNumber') ?? ''}`,
    Email: text(nested(attributes, 'Email')[0], 'Email'),
    Phone: text(phoneOfType('Work'), 'Number'),
    MobilePhone: text(phoneOfType('Mobile'), 'Number'),
    MailingStreet: text(attributes, 'Street'),
    MailingCity: text(attributes, 'City'),
    MailingPostalCode: text(attributes, 'PostalCode'),
    MailingCountry: text(attributes, 'Country'),
    Description: text(attributes, 'Description'),
    HasOptedOutOfEmail: text(attributes, 'OptedOut') === 'true',
    LeadSource: 'Web',
  };
}
