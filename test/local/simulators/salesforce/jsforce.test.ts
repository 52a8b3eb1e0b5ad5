import { Connection } from '@jsforce/jsforce-node';
import { expect, it } from 'vitest';
import { openOrg } from './org.ts';

it.each([undefined, '67.0'])('serves jsforce as an outside client at API version %s', async (version) => {
  const { org } = await openOrg();
  const connection = new Connection({ instanceUrl: org.url, accessToken: org.token, version });
  const contacts = connection.sobject('Contact');

  expect((await contacts.describe()).fields).toContainEqual(
    expect.objectContaining({ name: 'LastName', length: 80, nillable: false }),
  );
  const { id } = await contacts.create({ LastName: 'Okafor', Key__c: 'a' });
  await contacts.update({ Id: id, Title: 'Chair' });
  expect(await contacts.upsert({ Key__c: 'a', FirstName: 'Ada' }, 'Key__c')).toMatchObject({
    id,
    created: false,
  });
  expect(await contacts.upsert({ Key__c: 'A', LastName: 'Bo' }, 'Key__c')).toMatchObject({ created: true });
  expect(await contacts.retrieve(id)).toMatchObject({ Name: 'Ada Okafor', Title: 'Chair', Email: null });

  const many = await contacts.upsert([{ Key__c: 'b', LastName: 'Chen' }, { Key__c: 'c' }], 'Key__c');
  expect(many).toMatchObject([{ success: true }, { errors: [{ statusCode: 'REQUIRED_FIELD_MISSING' }] }]);
  const [other] = await contacts.create([{ LastName: 'Diaz' }]);
  await contacts.update([{ Id: other.id, Title: 'Cook' }]);
  expect(await contacts.retrieve([other.id, id])).toMatchObject([{ Title: 'Cook' }, { Title: 'Chair' }]);
  expect(await contacts.find({ Title: { $like: 'ch%' } })).toMatchObject([{ Id: id }]);

  await contacts.destroy(id);
  await contacts.destroy([other.id]);
  const { records } = await connection.query('SELECT LastName FROM Contact ORDER BY LastName DESC');
  expect(records.map(({ LastName }) => LastName)).toEqual(['Chen', 'Bo']);
  await expect(contacts.retrieve(id)).rejects.toMatchObject({ errorCode: 'ENTITY_IS_DELETED' });
  expect(connection.limitInfo.apiUsage.used).toBe(org.calls);
});
