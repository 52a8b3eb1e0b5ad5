/** An attribute of the model while it is being fitted to the mappings. */
export interface DraftAttribute {
  readonly name: string;
  type: string;
  readonly isStock: boolean;
  readonly hidden?: true;
  lookupCode?: string;
  /** Served only while `type` is Nested. */
  readonly attributes: DraftAttribute[];
  readonly reference?: { readonly entityType: DraftType; readonly relationType: DraftType };
}

export interface DraftType {
  readonly name: string;
  readonly attributes: DraftAttribute[];
}

export interface LookupEntry {
  readonly code: string;
  readonly label: string;
}

export const stockLookups: Readonly<Record<string, readonly LookupEntry[]>> = {
  'rdm/lookupTypes/Gender': [
    { code: 'F', label: 'Female' },
    { code: 'M', label: 'Male' },
    { code: 'U', label: 'Unknown' },
  ],
};

function typed(name: string, type: string, attributes: DraftAttribute[] = []): DraftAttribute {
  return { name, type, isStock: true, attributes };
}

function strings(...names: string[]): DraftAttribute[] {
  return names.map((name) => typed(name, 'String'));
}

/** A fresh copy each time, because fitting changes it. */
export function stockModel(): { entityTypes: DraftType[]; hasAddress: DraftType } {
  const location = {
    name: 'Location',
    attributes: [
      ...strings('AddressLine1', 'City', 'StateProvince', 'Country'),
      typed('Zip', 'Nested', strings('Zip5')),
    ],
  };
  const hasAddress = { name: 'HasAddress', attributes: strings('AddressType') };
  const party = (): DraftAttribute[] => [
    ...strings('Status', 'Description'),
    typed('Active', 'Boolean'),
    typed('Email', 'Nested', strings('Type', 'Email')),
    typed('Phone', 'Nested', strings('Type', 'Number')),
    typed('Identifiers', 'Nested', strings('Type', 'ID')),
    { ...typed('Address', 'Reference'), reference: { entityType: location, relationType: hasAddress } },
    { ...typed('InternalRating', 'String'), hidden: true },
  ];
  const person = (): DraftAttribute[] => [
    ...strings('FirstName', 'LastName', 'MiddleName', 'Title'),
    { ...typed('Gender', 'String'), lookupCode: 'rdm/lookupTypes/Gender' },
    typed('DoB', 'Date'),
    typed('Age', 'Int'),
    ...party(),
  ];
  const organization = [
    ...strings('Name', 'WebsiteURL', 'Industry'),
    typed('NumberOfEmployees', 'Int'),
    typed('AnnualRevenue', 'Number'),
    ...party(),
  ];
  const entityTypes = [
    { name: 'Contact', attributes: person() },
    { name: 'Individual', attributes: person() },
    { name: 'Organization', attributes: organization },
    location,
  ];
  return { entityTypes, hasAddress };
}
