import { describe, expect, it } from 'vitest';
import { orgFor } from '../../local/provision/salesforce.ts';
import { tenantFor } from '../../local/provision.ts';
import { tenantModel } from '../../local/simulators/reltio/model.ts';
import { parseConfig } from '../../shared/config/load.ts';
import { kindOf } from '../../shared/engine/settings.ts';
import { problemsOf } from './problems.ts';

const VALID = `name: acme
connections:
  mdm: { type: reltio, tenantUrl: https://tenant.example.com/reltio/api/T1, secret: mdm }
  crm: { type: salesforce, loginUrl: https://crm.example.com, secret: crm }
  eu: { type: salesforce, loginUrl: https://eu.example.com, secret: eu, crosswalkSource: EU }
syncs:
  accounts:
    from: { connection: mdm, entityType: Organization }
    to: { connection: crm, object: Account, recordType: Business }
    matchOn: [Name]
    fields: { Name: Name }
  sites:
    from: { connection: mdm, entityType: Organization, each: Plant.Site }
    to: { connection: crm, object: Site__c, externalId: Key__c }
    parent: { sync: accounts, field: Account__c }
    deleteRelatedObjects: true
    filter: Floors > 1 && parent.Staff > 1
    fields: { Floors__c: Floors, Staff__c: parent.Staff }
  parents:
    from: { connection: mdm, relationType: Subsidiary }
    to: { connection: crm, object: Account }
    start: { sync: accounts, field: ParentId }
    end: { sync: accounts }
  owners:
    from: { relationType: Subsidiary, connection: mdm }
    to: { object: Account, connection: crm }
    start: { sync: 'accounts' }
    end: { sync: accounts, field: Owned__c }
  partners:
    from: { connection: mdm, relationType: Partner }
    to: { connection: crm, object: Partnership__c }
    start: { sync: accounts, field: From__c }
    end: { sync: accounts, field: To__c }
    fields: { Tier__c: Tier }
`;

describe('children, lookups and junctions', () => {
  it('load, with several lookups on one object', () => {
    const kinds = Object.values(parseConfig(VALID).syncs).map(kindOf);
    expect(kinds).toEqual(['record', 'child', 'lookup', 'lookup', 'junction']);
  });

  it.each([
    [
      'accounts, field: Account__c',
      'acounts',
      '15: syncs.sites.parent.sync: There is no sync acounts. Did you mean accounts?',
    ],
    ['accounts, field: Account__c', 'constructor', 'There is no sync constructor.'],
    [
      'accounts, field: Account__c',
      'sites',
      'sites is a child sync. Name one that delivers whole entities. Use one of: accounts.',
    ],
    ['crm, object: Site__c', 'eu, object: Site__c', 'accounts goes to crm. This sync must go to crm too.'],
    ['Organization, each', 'Contact, each', '13: syncs.sites.from.entityType: must be Organization'],
    ['    parent: { sync: accounts, field: Account__c }\n', '', '13: syncs.sites.from.each: makes children'],
    ['    end: { sync: accounts }\n', '', '19: syncs.parents.end: is missing.'],
    [', field: ParentId', '', '22: syncs.parents.start: or end needs a field'],
    [
      'end: { sync: accounts }',
      'parent: { sync: accounts }',
      'parents.parent: is not for a sync of relations',
    ],
    ['relationType: Partner', 'entityType: Partner', 'partners.start: is for a sync of relations'],
    ['object: Account }', 'object: Contact }', '21: syncs.parents.to.object: must be Account'],
    ['object: Account }', 'object: Account, externalId: K__c }', 'externalId: is not for a lookup'],
    [
      'end: { sync: accounts }',
      'end: { sync: accounts }\n    fields: { A: A }',
      '24: syncs.parents.fields: is not for a lookup',
    ],
    ['{ Name: Name }', '{ Name: Name, parentid: Id }', 'ParentId is also written by the sync accounts'],
    ['Owned__c', 'ParentId', '28: syncs.owners.end.field: ParentId is also written by the sync parents'],
    ['Floors__c', 'account__c', 'fields.account__c: is filled with the id of the parent record'],
    ['Account__c', 'Key__c', 'parent.field: is the externalId'],
    ['To__c', 'From__c', 'end.field: is the field of start too'],
    [
      '{ Floors__c: Floors, Staff__c: parent.Staff }',
      '{}',
      '18: syncs.sites.fields: needs at least one field',
    ],
    ['[Name]', '[name]', 'name is not under fields. Did you mean Name?'],
    ['matchOn: [Name]', 'deleteRelatedObjects: true', '10: syncs.accounts.deleteRelatedObjects: belongs on'],
    [
      'deleteRelatedObjects: true',
      'onEnd: { set: { Key__c: x } }',
      'onEnd.set.Key__c: identifies the record',
    ],
    [
      'deleteRelatedObjects: true',
      'onErase: { set: { A: x, a: y } }',
      'onErase.set.a: is the same target field',
    ],
    ['object: Site__c', 'object: Account', 'Use one sync for Account.'],
  ])('refuse %j as %j', (right, wrong, problem) => {
    expect(problemsOf(VALID.replace(right, wrong))).toEqual([expect.stringContaining(problem)]);
  });
});

describe('local mode', () => {
  it('gives the tenant the attributes under each and parent, and the relation types', () => {
    const { entityTypes, relationTypes } = tenantModel(tenantFor(parseConfig(VALID), 'mdm'));
    const { attributes } = entityTypes.find(({ label }) => label === 'Organization');
    expect(attributes.slice(-2)).toMatchObject([
      { name: 'Plant', attributes: [{ name: 'Site', attributes: [{ name: 'Floors', type: 'Number' }] }] },
      { name: 'Staff', type: 'Number' },
    ]);
    expect(relationTypes.at(-1)).toMatchObject({
      label: 'Partner',
      attributes: [{ name: 'Tier' }],
      startObject: { objectTypeURI: 'configuration/entityTypes/Organization' },
    });
  });

  it('gives the org the lookups, record types and kinds of field', () => {
    expect(orgFor(parseConfig(VALID), 'crm').objects).toMatchObject([
      { recordTypes: [{ developerName: 'Business' }] },
      {
        fields: { Floors__c: 'number', Staff__c: 'number' },
        lookups: [{ field: 'Account__c', to: 'Account' }],
      },
      { lookups: [{ field: 'ParentId', to: 'Account' }] },
      { lookups: [{ field: 'Owned__c', to: 'Account' }] },
      { lookups: [{ field: 'From__c' }, { field: 'To__c' }] },
    ]);
  });
});
