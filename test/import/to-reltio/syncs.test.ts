import { describe, expect, it } from 'vitest';
import { imported, item, PROFILE, withUris } from '../files.ts';
import {
  apply,
  edits,
  entries,
  entry,
  FIELDS,
  FIRM,
  NAME,
  PERSON,
  RECORD,
  SHOP,
  withEntries,
} from './edits.ts';

describe('attributes', () => {
  it('become paths, numbered where there are several values, to any depth', () => {
    const attributes = entries({
      Phone: [{ Number: 'Phone' }, { Number: 'Fax', Type: "='Fax'" }],
      'Email.Email': 'Email',
      'Email.Type': "='Work'",
      Address: [{ City: 'MailingCity', Zip: [{ Zip5: 'MailingPostalCode' }] }],
    });
    attributes[3].compoundFieldName = 'MailingAddress';
    attributes[3].value[0].attributeMapping[0].uri = withUris('@City', 'entityTypes/Location');
    const { config, said } = imported([edits({ attributeMapping: attributes })]);
    expect(config.syncs['contact-edits'].fields).toEqual({
      'Phone[1].Number': 'Phone',
      'Phone[2].Number': 'Fax',
      'Phone[2].Type': { value: 'Fax' },
      'Email.Email': 'Email',
      'Email.Type': { value: 'Work' },
      'Address.City': 'MailingCity',
      'Address.Zip.Zip5': 'MailingPostalCode',
    });
    expect(said).not.toContain('left-out');
  });
});

const site = (more = {}) => entry('Address', [{ City: 'City__c' }], { sobject: 'Site__c', ...more });
const relations = [{ relationType: 'configuration/relationTypes/Employs', sfdcAttrName: 'AccountId' }];
const ORGANIZATION = 'configuration/entityTypes/Organization';
const accounts = (more = {}) =>
  edits(
    { attributeMapping: [{ uri: 'attributes.Name', value: 'Name' }] },
    { reltioObjectType: ORGANIZATION, sobject: 'Account', ...more },
  );

describe('an item', () => {
  it('that goes one way gives one sync, in shadow, which end-dates, and neither merges nor syncs back', () => {
    const { config, said } = imported([edits({}, { processMerge: true })]);
    expect(Object.values(config.syncs)).toMatchObject([
      {
        from: { object: 'Contact' },
        mode: 'shadow',
        onDelete: 'delete',
        processMerge: false,
        syncBack: false,
      },
    ]);
    expect(said).not.toContain('left-out');
    expect(imported([edits({ syncBackToSalesforce: true })]).config.syncs['contact-edits'].syncBack).toBe(
      true,
    );
  });

  it('gives children, lookups and junctions, which refer to syncs of their own direction', () => {
    const junction = {
      reltioObjectType: 'configuration/relationTypes/Advises',
      startObjectType: 'configuration/entityTypes/Contact',
      endObjectType: ORGANIZATION,
      sobject: { type: 'Adviser__c', startField: 'From__c', endField: 'To__c' },
      to_reltio: { attributeMapping: [{ uri: 'endDate', value: 'Until__c' }] },
    };
    const attributeMapping = [NAME, site({ filter: 'isNotEmpty(City__c)' })];
    const contacts = edits({ attributeMapping, relations, filter: 'isEmpty(Fax)' });
    expect(imported([junction, item(), contacts, accounts()]).config.syncs).toMatchObject({
      'contact-site-edits': {
        from: { object: 'Site__c' },
        to: { entityType: 'Contact', each: 'Address' },
        parent: { sync: 'contact-edits' },
        filter: 'has(City__c)',
        fields: { City: 'City__c' },
      },
      'contact-employs-edits': {
        to: { relationType: 'Employs' },
        start: { sync: 'account-edits', field: 'AccountId' },
        end: { sync: 'contact-edits' },
        filter: '!has(Fax)',
      },
      'adviser-edits': {
        start: { sync: 'contact-edits', field: 'From__c' },
        end: { sync: 'account-edits', field: 'To__c' },
        fields: { 'meta.endDate': 'Until__c' },
      },
    });
  });

  it('whose filter is lost sends no child and no lookup either', () => {
    const { config } = imported([
      edits({ attributeMapping: [NAME, site()], relations, filter: '?' }),
      accounts(),
    ]);
    const closed = Object.values(config.syncs).filter(({ filter }) => filter === 'false');
    expect(closed.map(({ name }) => name)).toEqual([
      'contact-edits',
      'contact-site-edits',
      'contact-employs-edits',
    ]);
  });
});

const ofType = (recordTypeId) => ({ sobject: { type: 'Contact', recordTypeId } });

describe('items of one object', () => {
  it('each take their record type, and one with none takes the rest', () => {
    const result = imported([edits(), accounts(ofType(FIRM.slice(0, 15)))]);
    expect(result.config.syncs['contact-2-edits'].from.recordType).toBe(FIRM.slice(0, 15));
    const outcomeOf = (RecordTypeId) => apply(result, FIELDS, { ...RECORD, RecordTypeId }).outcome;
    expect([PERSON, FIRM].map(outcomeOf)).toEqual(['mapped', 'filtered']);
  });

  it('share a sync when they fill one entity type alike', () => {
    const result = imported([edits({}, ofType(PERSON)), edits({}, ofType(SHOP))]);
    const outcomeOf = (RecordTypeId) => apply(result, FIELDS, { ...RECORD, RecordTypeId }).outcome;
    expect([PERSON, FIRM, SHOP].map(outcomeOf)).toEqual(['mapped', 'filtered', 'mapped']);
  });

  it('may fill the entity type of another object', () => {
    expect(imported([edits(), edits({}, { sobject: 'Lead' })]).syncs).toEqual([
      'contact-edits',
      'lead-edits',
    ]);
  });
});

describe('what is not exact is listed with its place', () => {
  const phone = entry('Phone', [{ Type: "='Work'", Number: 'Phone' }]);
  const { to_salesforce } = item();

  it.each([
    [
      [edits(), accounts({ sobject: 'Contact' })],
      'left-out $[1].to_reltio: The item on line 2 sends the same',
    ],
    [
      [edits({}, ofType(PERSON)), edits({ filter: 'isEmpty(Fax)' }, ofType(SHOP))],
      'left-out $[1].to_reltio: The item on line 2 sends other',
    ],
    [
      [edits({}, { ...ofType(PERSON), to_salesforce }), edits({}, ofType(SHOP))],
      'check $[0].sobject.recordTypeId: Contact records of other types',
    ],
    [
      [edits({ relations }), accounts({ to_reltio: {}, to_salesforce })],
      'relations[0]: No item sends Organization to Reltio',
    ],
    [
      [withEntries(entry('Alias', 'Name', { sobject: 'Alias__c' }))],
      'attributeMapping[1]: Child records can fill only',
    ],
    [[withEntries(site(), site())], 'attributeMapping[2]: The sync contact-site-2-edits was left out'],
    [
      [withEntries(entry('Phone', [{ A: 'A' }, { A: 'B' }], { sobject: 'Line__c' }))],
      'value[1]: A child record gives one value',
    ],
    [
      [edits({ attributeMapping: [NAME, site()], filter: 'isEmpty(Fax)' })],
      'changed $[0].to_reltio.attributeMapping[1]: A child is sent',
    ],
    [
      [withEntries(site({ forceRefEntityMerge: false }))],
      'changed $[0].to_reltio.attributeMapping[1].forceRefEntityMerge',
    ],
    [
      [withEntries({ ...phone, forceRefEntityMerge: false })],
      'changed $[0].to_reltio.attributeMapping[1].forceRefEntityMerge',
    ],
    [[withEntries(phone)], 'changed $[0].to_reltio.attributeMapping[1].value[0]: When its fields are empty'],
    [[withEntries(entry('X', '=source(A).equals(B, c)'))], 'value: equals() was read as a condition'],
    [[withEntries({ ...phone, more: 1 })], 'attributeMapping[1].more: The key'],
    [[edits({ syncBack: true })], '$[0].to_reltio.syncBack: The key'],
    [[edits()], "check $: The connector's JavaScript hooks"],
  ])('case %#', (mapping, note) => {
    expect(imported(mapping).said).toContain(note);
  });

  it("also for the profile's keys of this direction", () => {
    const profile = {
      reltio: { ...PROFILE.reltio, skipNestedAttributesOnFieldNull: true },
      salesforce: { ...PROFILE.salesforce, pollTime: 150, syncEnabled: false, checkFieldsChanged: true },
    };
    const { config, said } = imported([withEntries(phone)], { profile });
    expect(config.connections.crm.pollMinutes).toBe(2);
    expect(said).toMatch(/checkFieldsChanged.*changed \$.salesforce.pollTime.*not sending to Reltio/s);
    expect(said).not.toContain('When its fields are empty');
  });
});
