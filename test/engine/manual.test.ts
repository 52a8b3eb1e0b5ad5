import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { startWorld } from '../world.ts';

test('the examples of related records run as they are written', async () => {
  const page = readFileSync('docs/related-records.md', 'utf8');
  const syncs = parse([...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, text]) => text).join(''));
  const { reltio, salesforce, idle } = await startWorld({ syncs });
  const Address = [
    { AddressType: 'Shipping', City: 'Springfield' },
    { AddressType: 'Billing', City: 'Riverton' },
  ];
  reltio.put({ id: 'north', type: 'Organization', attributes: { Name: 'North', Address } });
  reltio.put({ id: 'south', type: 'Organization', attributes: { Name: 'South' } });
  reltio.relate({ type: 'Subsidiary', start: 'north', end: 'south' });
  reltio.relate({ type: 'Partner', start: 'north', end: 'south', attributes: { Tier: 'Gold' } });
  await idle();

  const { North, South } = Object.fromEntries(
    salesforce.records('Account').map((record) => [record.Name, record]),
  );
  expect(South.ParentId).toBe(North.Id);
  expect(salesforce.records('Site__c')).toMatchObject([{ Name: 'North, Springfield', Account__c: North.Id }]);
  expect(salesforce.records('Partnership__c')).toMatchObject([
    { From__c: North.Id, To__c: South.Id, Tier__c: 'Gold' },
  ]);
});
