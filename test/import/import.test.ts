import { describe, expect, it } from 'vitest';
import { imported, item, mapped, PROFILE, withUris } from './files.ts';

const ORGANIZATION = 'configuration/entityTypes/Organization';
const accounts = item(
  { attributeMapping: mapped({ Name: '@Name' }, 'entityTypes/Organization') },
  { reltioObjectType: ORGANIZATION, sobject: 'Account' },
);
const lookup = (sfdcAttrName) => ({
  relations: [{ relationType: 'configuration/relationTypes/Employs', sfdcAttrName }],
});
const site = (more = {}) => ({
  sobject: 'Site__c',
  rootUri: withUris('@Address'),
  attributeMapping: mapped({ City__c: '@Address.City' }),
  ...more,
});
const junction = {
  reltioObjectType: 'configuration/relationTypes/Advises',
  startObjectType: 'configuration/entityTypes/Contact',
  endObjectType: ORGANIZATION,
  sobject: { type: 'Adviser__c', startField: 'From__c', endField: 'To__c' },
  to_salesforce: {
    attributeMapping: mapped({ Tier__c: '@Tier', Until__c: 'endDate' }, 'relationTypes/Advises'),
  },
};
const profileWith = (reltio, salesforce = {}, top = {}) => ({
  profile: {
    reltio: { ...PROFILE.reltio, ...reltio },
    salesforce: { ...PROFILE.salesforce, ...salesforce },
    ...top,
  },
});

describe('an item for an entity type', () => {
  it('starts in shadow, merges and deletes nothing, and keeps the source and the service user', () => {
    const { config, said } = imported([item()]);
    expect(config.syncs.contact).toMatchObject({
      mode: 'shadow',
      processMerge: false,
      onDelete: 'keep',
      onErase: 'keep',
      onEnd: 'keep',
      onFilterExit: 'keep',
    });
    expect(config.connections).toMatchObject({
      mdm: { serviceUser: 'sync' },
      crm: { crosswalkSource: 'SFDC' },
    });
    expect(said).toContain('keeps the Salesforce records of deleted and erased entities');
  });

  it('keeps merging, the merge service, auto-link and the record type', () => {
    const sobject = { type: 'Contact', recordTypeId: '012000000000001AAA' };
    const options = profileWith({}, { customMergeService: '/merge', autoLinkForDuplicateRecord: 'true' });
    expect(
      imported([item({}, { sobject, processMerge: true, customMerge: true })], options).config.syncs.contact,
    ).toMatchObject({
      processMerge: true,
      to: {
        recordType: sobject.recordTypeId,
        mergeService: '/services/apexrest/merge',
        linkDuplicates: true,
      },
    });
  });

  it("does not put Salesforce's own merge in the place of a missing service", () => {
    expect(
      imported([item({}, { processMerge: true, customMerge: true })]).config.syncs.contact.processMerge,
    ).toBe(false);
  });

  it('takes a computed record type', () => {
    const { fields } = imported([item({ attributeMapping: mapped({ recordTypeId: '@Kind' }) })]).config.syncs
      .contact;
    expect(fields).toEqual({ RecordTypeId: 'Kind' });
  });
});

describe('related objects', () => {
  it('become child syncs, with each form of URI', () => {
    const attributeMapping = mapped({
      A: '@Address.Zip.Zip5',
      B: 'configuration/entityTypes/Location/attributes/City',
      C: 'configuration/relationTypes/HasAddress/attributes/Kind',
      D: '@LastName',
      E: '=uri()',
      F: '=source(@Address.City).equals(@Status, Open)',
    });
    const related = site({
      attributeMapping,
      filter: withUris('equals(@Address.Kind, Office)'),
      relationshipName: 'Sites__r',
      recordTypeId: '012000000000002AAA',
    });
    expect(imported([item({ relatedObjects: [related] })]).config.syncs['contact-site']).toMatchObject({
      from: { entityType: 'Contact', each: 'Address' },
      to: { object: 'Site__c', relationshipName: 'Sites__r', recordType: '012000000000002AAA' },
      parent: { sync: 'contact' },
      mode: 'shadow',
      onDelete: 'keep',
      deleteRelatedObjects: false,
      filter: "Kind == 'Office'",
      fields: {
        A: 'Zip.Zip5',
        B: 'City',
        C: 'Kind',
        D: 'parent.LastName',
        E: 'meta.uri',
        F: "parent.Status == 'Open' ? City : null",
      },
    });
  });

  it("read the entity's attributes when they have no rootUri", () => {
    const { from, fields } = imported([item({ relatedObjects: [site({ rootUri: null })] })]).config.syncs[
      'contact-site'
    ];
    expect([from.each, fields]).toEqual([undefined, { City__c: 'Address.City' }]);
  });

  it.each([
    ['to_salesforce', item({ relatedObjects: [site()], deleteRelatedObjects: true })],
    ['the item', item({ relatedObjects: [site()] }, { deleteRelatedObjects: true })],
    ['the related object', item({ relatedObjects: [site({ deleteRelatedObjects: true })] })],
  ])('take deleteRelatedObjects from %s', (_, one) => {
    expect(imported([one]).config.syncs['contact-site'].deleteRelatedObjects).toBe(true);
  });
});

describe('relations', () => {
  it.each([
    ['AccountId', 'account'],
    ['Main_Account__c', 'account'],
    ['ReportsToId', 'contact'],
  ])('fill %s with the record at their start, taken to be of %s', (field, start) => {
    const { config, said } = imported([item(lookup(field)), accounts]);
    expect(config.syncs['contact-employs']).toMatchObject({
      from: { relationType: 'Employs' },
      mode: 'shadow',
      start: { sync: start, field },
      end: { sync: 'contact' },
    });
    expect(said).toContain('check $[0].to_salesforce.relations[0]');
  });

  it('need the saved model when the field does not show their start', () => {
    const mapping = [item(lookup('Employer__c')), accounts];
    expect(imported(mapping).said).toContain('which type of entity Employer__c points to');
    const relationTypes = [
      { uri: 'configuration/relationTypes/Employs', startObject: { objectTypeURI: ORGANIZATION } },
    ];
    const { config } = imported(mapping, { configuration: { entityTypes: [], relationTypes } });
    expect(config.syncs['contact-employs'].start).toEqual({ sync: 'account', field: 'Employer__c' });
  });

  it('become junction syncs that delete, wherever their item stands', () => {
    expect(imported([junction, item(), accounts]).config.syncs.adviser).toMatchObject({
      start: { sync: 'contact', field: 'From__c' },
      end: { sync: 'account', field: 'To__c' },
      mode: 'shadow',
      onDelete: 'delete',
      fields: { Tier__c: 'Tier', Until__c: 'meta.endDate' },
    });
  });
});

describe('what is not carried over is listed with its place', () => {
  const withFields = (...more) => item({ attributeMapping: [...mapped({ LastName: '@LastName' }), ...more] });

  it.each([
    [[item({}, { to_reltio: { filter: 'isEmpty(A)' } })], '$[0]: The sync contact-edits was left out'],
    [[item({}, { isActive: false, sobject: 'Lead' }), item()], '$[0]: The item is not active'],
    [[item({}, { sbcOnly: true }), item()], '$[0]: The item serves search before create'],
    [
      [item(), item({}, { sobject: 'Lead' })],
      '$[1].to_salesforce: The connector sends Contact by its first item alone',
    ],
    [[item(), { ...accounts, to_salesforce: {} }], '$[1]: The item maps nothing'],
    [[item(), { ...accounts, sfdcSource: 'EU' }], '$[1].sfdcSource: An earlier item has the source SFDC'],
    [[item(), { ...accounts, sobject: 'Big Account' }], '$[1].sobject: The sync big-account was left out'],
    [[item(), { salesforceCrosswalkType: 'x' }], "$[1]: This item is in the connector's older"],
    [[item(), 7], '$[1]: This must be an object'],
    [[item(), junction], '$[1].endObjectType: No item sends Organization'],
    [
      [item({}, { procesMerge: true })],
      '$[0].procesMerge: The key procesMerge is not known. Did you mean processMerge?',
    ],
    [[item({}, { processMerge: 'yes' })], '$[0].processMerge: This must be true or false'],
    [[item({}, { processAllRelationCrosswalks: true })], '$[0].processAllRelationCrosswalks:'],
    [[item({ more: 1 })], '$[0].to_salesforce.more: The key'],
    [[item({}, { sobject: { type: 'Contact', more: 1 } })], '$[0].sobject.more: The key'],
    [[withFields({ sfdcAttrName: 'A', value: "='a'", more: 1 })], 'attributeMapping[1].more: The key'],
    [[item({ relatedObjects: [site({ more: 1 })] })], 'relatedObjects[0].more: The key'],
    [[item({ relatedObjects: [site(), site()] })], 'relatedObjects[1]: The sync contact-site-2 was left out'],
    [[withFields(...mapped({ LastName: '@Other' }))], 'attributeMapping[1]: LastName is mapped twice'],
    [
      [withFields(...mapped({ lastname: '@Other' }))],
      'attributeMapping[1].value: fields.lastname: is the same',
    ],
    [[withFields({ sfdcAttrName: '__proto__', value: "='a'" })], 'sfdcAttrName: This is not the API name'],
    [
      JSON.stringify([item()]).replace('{', '{"sobject":"Lead",'),
      '$[0].sobject: The key sobject is repeated',
    ],
  ])('case %#', (mapping, note) => {
    const { config, notes } = imported(mapping);
    expect(config.syncs.contact).toMatchObject({
      to: { object: 'Contact' },
      fields: { LastName: 'LastName' },
    });
    const leftOut = notes.filter(({ kind }) => kind === 'left-out');
    expect(leftOut.map(({ path, message }) => `${path}: ${message}`)).toEqual([
      expect.stringContaining(note),
    ]);
  });

  it('gives the file and the line', () => {
    const [note] = imported(JSON.stringify(item({}, { more: 1 })).replace('"more"', '\r\n\r\n"more"')).notes;
    expect(note).toMatchObject({ file: 'mapping.json', line: 3, path: '$.more', action: expect.any(String) });
  });

  it('takes children with a parent that is left out, and gives no config when nothing is left', () => {
    const { text, said } = imported([item({ attributeMapping: [], relatedObjects: [site()] })]);
    expect(text).toBeUndefined();
    expect(said).toMatch(/The sync contact was left out.*The sync contact-site was left out/s);
  });
});

describe('a profile', () => {
  it('gives its addresses and retries, and reports a value that does not fit', () => {
    const options = profileWith(
      { authUrl: 'https://auth.example.com/oauth/token', maxRetries: 99, delayBetweenRetries: '250' },
      { loginUrl: 'https://crm.example.com/services/Soap/u/50.0', numRetries: 2 },
    );
    const { config, said } = imported([item()], options);
    expect(config.connections).toMatchObject({
      mdm: { authUrl: 'https://auth.example.com/oauth/token', maxRetries: 4, delayBetweenRetries: 250 },
      crm: { loginUrl: 'https://crm.example.com', maxRetries: 2 },
    });
    expect(said).toContain('left-out $.reltio.maxRetries: maxRetries must be at most 12');
  });

  it('gives away no password or token', () => {
    const options = profileWith(
      {
        password: 'hunter2',
        authToken: 'hunter2',
        authUrl: 'https://me:hunter2@auth.example.com?key=hunter2',
      },
      { password: 'hunter2', privateKey: 'hunter2' },
      { token: { value: 'hunter2' } },
    );
    const result = imported([item()], options);
    expect(result.said).toMatch(/salesforce\.privateKey.*\$\.token/s);
    expect(JSON.stringify(result)).not.toContain('hunter2');
    expect(() => imported([item()], { profile: '{"password": hunter2}' })).toThrow(
      /^This is not valid JSON: a word stands here without double quotes\.$/,
    );
  });

  it('is chosen by name from a map of several', () => {
    const profile = { us: PROFILE, eu: profileWith({ username: 'eu.sync' }).profile };
    const { config, said } = imported([item()], { profile, profileName: 'eu' });
    expect(config.connections.mdm.serviceUser).toBe('eu.sync');
    expect(said).toContain('left-out $.us: This is another profile');
    expect(() => imported([item()], { profile })).toThrow('--profile-name one of: us, eu');
    expect(imported([item()], { profile: { us: PROFILE } }).syncs).toEqual(['contact']);
  });
});

describe('a file', () => {
  it('may have comments, trailing commas and one bare item', () => {
    const kept = `// people\n${JSON.stringify(item()).replace(/}$/, ', /* end */ }')}`;
    expect(imported(kept).config).toEqual(imported([item()]).config);
  });

  it('cannot add settings through a description', () => {
    const { config } = imported([item({}, { description: 'a\r\nmode: live\u0085\u2028b' })]);
    expect(config).toEqual(imported([item()]).config);
  });

  it.each([
    ['', {}, 'The file is empty'],
    ['[{"a": 1 "b": 2}]', {}, 'not valid JSON: comma expected'],
    ['[{“a”: 1}]', {}, 'straight double quotes'],
    ['```json\n[]\n```', {}, 'Markdown fence'],
    ['['.repeat(100_000), {}, 'more than 50 levels'],
    [PROFILE, {}, 'This is not a mapping'],
    [[item()], { profile: [item()] }, 'This is not a profile'],
    [[item()], profileWith({ tenantUrl: undefined }), 'The key tenantUrl is missing'],
    [[item()], profileWith({ tenantUrl: 'http://tenant.example.com/T1' }), 'must be an https:// address'],
  ])('that cannot be used is refused with its cause: case %#', (mapping, options, cause) => {
    expect(() => imported(mapping, options)).toThrow(cause);
  });
});
