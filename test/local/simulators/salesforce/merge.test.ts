import { describe, expect, it } from 'vitest';
import { parseXml } from '../../../../local/simulators/xml.ts';
import { openOrg, refusalOf } from './org.ts';

const objects = [
  { name: 'Account', externalId: 'Key__c', fields: { Vip__c: 'boolean' } },
  { name: 'Site__c', fields: {}, lookups: [{ to: 'Account', masterDetail: true }] },
  { name: 'Visit__c', fields: {}, lookups: [{ to: 'Site__c' }] },
];

const request = ([winner, ...losers], fields = '', type = 'Account') =>
  `<request><masterRecord><o:type>${type}</o:type><o:Id>${winner}</o:Id>${fields}</masterRecord>
  ${losers.map((id) => `<recordToMergeIds>${id}</recordToMergeIds>`).join('')}</request>`;

const texts = ({ name, text, children }, wanted) =>
  name === wanted ? [text] : children.flatMap((child) => texts(child, wanted));

async function openSoap() {
  const opened = await openOrg({ objects });
  const { org, token } = opened;
  async function merge(requests, edit = (xml) => xml, headers = { soapaction: '""' }) {
    const response = await fetch(`${org.url}/services/Soap/u/67.0`, {
      method: 'POST',
      headers: { 'content-type': 'text/xml', ...headers },
      body: edit(`<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"
        xmlns="urn:partner.soap.sforce.com" xmlns:o="urn:sobject.partner.soap.sforce.com">
        <s:Header><SessionHeader><sessionId>${token}</sessionId></SessionHeader></s:Header>
        <s:Body><merge>${requests.join('')}</merge></s:Body></s:Envelope>`),
    });
    const root = parseXml(await response.text());
    const results = root.children[0].children[0].children;
    return {
      all: (name) => texts(root, name),
      fault: `${response.status} ${texts(root, 'faultcode')}`,
      codes: results.map((result) => texts(result, 'statusCode')[0] ?? 'ok'),
    };
  }
  const accounts = [...'abcd'].map((Name) => org.insert('Account', { Name, Key__c: Name, Site: 'HQ' }));
  return { ...opened, merge, accounts };
}

describe('SOAP merge', () => {
  it('moves children, bins losers and sets the master fields, in one counted call', async () => {
    const { org, merge, query, accounts } = await openSoap();
    const [a, b, c, d] = accounts;
    const children = [
      org.insert('Contact', { LastName: 'L', AccountId: b }),
      org.insert('Site__c', { Account__c: d }),
    ];
    org.update(c, { ParentId: b });
    const fields = `<o:fieldsToNull>Site</o:fieldsToNull><Name>A &amp; B</Name>
      <Vip__c>true</Vip__c><NumberOfEmployees>7</NumberOfEmployees>`;
    const { all } = await merge([request([a, b, c], fields), request([a, d])]);
    expect([all('mergedRecordIds'), all('updatedRelatedIds')]).toEqual([[b, c, d], children]);
    expect([org.calls, org.quota.used]).toEqual([1, 1]);
    expect(org.records('Account')).toMatchObject([
      { Id: a, Name: 'A & B', Site: null, Vip__c: true, NumberOfEmployees: 7 },
    ]);
    expect(org.records('Site__c')).toMatchObject([{ Account__c: a }]);
    expect(org.log.at(-1)).toMatchObject({ operation: 'merge', id: a, mergedIds: [d], user: 'service' });
    const binned = await query(`SELECT Id FROM Account WHERE MasterRecordId = '${a}'`, 'queryAll');
    expect(binned.body.totalSize).toBe(3);
  });

  it('refuses each bad request alone', async () => {
    const { org, merge, accounts } = await openSoap();
    const [a, b, c, d] = accounts;
    const contact = org.insert('Contact', { LastName: 'L' });
    const sites = [a, a].map((Account__c) => org.insert('Site__c', { Account__c }));
    for (const AccountId of [a, d]) org.insert('AccountContactRelation', { AccountId, ContactId: contact });
    org.update(a, { ParentId: b });
    org.update(b, { ParentId: c });
    const cases = [
      [request([a]), 'MERGE_FAILED'],
      [request([c, a, b, d]), 'MERGE_FAILED'],
      [request([a, a]), 'MERGE_FAILED'],
      [request([a, d]), 'MERGE_FAILED'],
      [request([a, contact]), 'MALFORMED_ID'],
      [request([c, b, '001000000000000']), 'INVALID_CROSS_REFERENCE_KEY'],
      [request(sites, '', 'Site__c'), 'INVALID_TYPE'],
      [request([a, c]), 'CIRCULAR_DEPENDENCY'],
      [request([c, b], '<Key__c>b</Key__c>'), 'DUPLICATE_VALUE'],
      [request([c, b]), 'ok'],
      [request([c, b]), 'ENTITY_IS_DELETED'],
      [request([b, d]), 'ENTITY_IS_DELETED'],
    ];
    expect((await merge(cases.map(([xml]) => xml))).codes).toEqual(cases.map(([, code]) => code));
    expect(org.records('Account').map(({ Id }) => Id)).toEqual([a, c, d]);
    org.switches.mergeFreesUniqueValues = true;
    expect((await merge([request([c, d], '<Key__c>d</Key__c>')])).codes).toEqual(['ok']);
  });

  it('answers a bad message with a fault and merges nothing', async () => {
    const { org, merge, accounts } = await openSoap();
    const [a, b, c] = accounts;
    const good = request([a, b]);
    for (const [from, to] of [
      ['urn:partner', 'urn:enterprise'],
      ['urn:sobject', 'urn:other'],
      ['soap/envelope/', 'soap/other/'],
      ['</merge>', ''],
      ['<s:Envelope', '<!DOCTYPE a><s:Envelope'],
      ['</merge>', `${request([a, c], '<Vip__c>yes</Vip__c>')}</merge>`],
    ])
      expect((await merge([good], (xml) => xml.replace(from, to))).fault, to).toBe('500 soapenv:Client');
    expect((await merge([good], undefined, {})).fault).toBe('500 soapenv:Client');
    expect((await merge([request([a, b], '<Nmae>x</Nmae>')])).fault).toBe('500 sf:INVALID_FIELD');
    expect((await merge(Array(201).fill(good))).fault).toBe('500 sf:EXCEEDED_ID_LIMIT');
    org.quota.used = org.quota.max;
    expect((await merge([good])).fault).toBe('500 sf:REQUEST_LIMIT_EXCEEDED');
    org.expireTokens();
    expect((await merge([good])).fault).toBe('500 sf:INVALID_SESSION_ID');
    expect(org.records('Account')).toHaveLength(4);
  });

  it('lets the trigger refuse a merge', async () => {
    const { org, merge, accounts } = await openSoap();
    const [a, b, c] = accounts;
    const locked = { statusCode: 'UNABLE_TO_LOCK_ROW', message: '<locked> & held' };
    org.trigger = ({ operation, mergedIds }) =>
      operation === 'merge' && mergedIds.includes(b) ? locked : undefined;
    const { codes, all } = await merge([request([a, b]), request([a, c])]);
    expect([codes, all('message')]).toEqual([['UNABLE_TO_LOCK_ROW', 'ok'], [locked.message]]);
  });
});

it.each([
  ['first', 0],
  ['last', 3],
])('merges custom objects through the custom service, keeping the %s', async (keeps, index) => {
  const { org, send, get, accounts } = await openSoap();
  const ids = accounts.map((Account__c) => org.insert('Site__c', { Account__c }));
  org.insert('Visit__c', { Site__c: ids[1] });
  const post = (sent = ids) => send('POST', '/services/apexrest/merge', { type: 'Site__c', ids: sent });
  expect((await get('/services/apexrest/merge')).status).toBe(200);
  expect(refusalOf(await post(ids.toReversed()))).toBe('400 JSON_PARSER_ERROR');
  org.mergeService.refusal = 'busy';
  expect((await post()).body).toEqual({ success: false, message: 'busy' });
  Object.assign(org.mergeService, { refusal: undefined, keeps });
  expect((await post()).body).toEqual({
    success: true,
    winnerId: ids[index],
    loserIds: ids.toSpliced(index, 1),
  });
  expect(org.records('Visit__c')).toMatchObject([{ Site__c: ids[index] }]);
  expect([(await post()).body.success, org.quota.used]).toEqual([false, 5]);
});
