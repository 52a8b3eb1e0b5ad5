import { TYPED } from './company-users.ts';
import type { Oracle } from './oracle.ts';
import type { Stage } from './scene.ts';

/** What the source system says of an entity that it made, whatever that has been merged into. */
export interface Origin {
  readonly Name: string;
  readonly Status: string;
  readonly numbers: readonly string[];
}

const idOf = (uri: string) => uri.slice('entities/'.length);
const isTyped = (value: string) => value.startsWith(TYPED);

/** Salesforce mirrors the golden records, and those hold nothing that neither a source nor a user gives. */
export function checkCompanies(
  oracle: Oracle,
  vendors: Stage['vendors'],
  origins: ReadonlyMap<string, Origin>,
  typed: ReadonlyMap<string, string>,
): void {
  const [reltio, salesforce] = [vendors.reltio(), vendors.salesforce()];
  // A user's record that lost its account before it was ever polled is not Goldline's to remove.
  const rowsOf = (object: string) =>
    salesforce
      .records(object)
      .filter((row) => row.Reltio_Id__c || ![row.Account__c, row.From__c, row.To__c].includes(null));
  const accountOf = (key: string) => rowsOf('Account').find(({ Reltio_Id__c }) => Reltio_Id__c === key);
  const golden = (key: string, attribute: string) =>
    (reltio.entity(key)?.attributes[attribute] ?? [])
      .filter(({ ov }) => ov)
      .map(({ value }) => String(typeof value === 'object' ? value.Number?.[0]?.value : value))
      .sort();
  const linksOf = (key: string, table: string) =>
    (reltio.entity(key)?.crosswalks ?? [])
      .filter(({ sourceTable, deleteDate }) => sourceTable === table && !deleteDate)
      .map(({ value }) => value);
  const endsOf = (type: string) =>
    reltio
      .relationIds(type)
      .flatMap((id) => reltio.relation(id) ?? [])
      .filter(({ crosswalks }) => crosswalks.some(({ deleteDate }) => !deleteDate))
      .map(({ startObject, endObject }) => [startObject, endObject])
      .map((ends) => ends.map(({ objectURI }) => accountOf(idOf(objectURI))?.Id))
      .filter((ends) => ends.every(Boolean));

  const active = reltio.ids('Organization').filter((key) => golden(key, 'Status')[0] !== 'Inactive');
  // An unmerge can take away the only name, and Salesforce refuses an account with none.
  const { named: keys = [], nameless = [] } = Object.groupBy(active, (key) =>
    golden(key, 'Name').length > 0 ? 'named' : 'nameless',
  );
  oracle.excuse('accounts', nameless);
  oracle.records(
    'accounts',
    rowsOf('Account').map(({ Id, Reltio_Id__c, Name }) => [Reltio_Id__c ?? Id, Name]),
    keys.map((key) => [key, golden(key, 'Name')[0]]),
    nameless,
  );

  const phones: string[] = [];
  for (const key of keys) {
    const account = accountOf(key);
    if (!account) continue;
    const members = [...origins].filter(([id]) => reltio.entity(id)?.uri === `entities/${key}`);
    const names = members.map(([, { Name }]) => Name);
    if (!isTyped(String(account.Name))) oracle.among(`the name of ${key}`, account.Name, names);
    oracle.same(`the Account crosswalk of ${key}`, linksOf(key, 'Account'), [account.Id]);

    const given = new Set(members.flatMap(([, { numbers }]) => numbers));
    const numbers = [...given, ...golden(key, 'Phone').filter(isTyped)];
    phones.push(...numbers.map((number) => `${number} of ${account.Id}`));
    oracle.same(`the count of phone crosswalks of ${key}`, linksOf(key, 'Phone__c').length, numbers.length);

    const owners = endsOf('Subsidiary').flatMap(([start, end]) => (end === account.Id ? [start] : []));
    oracle.among(`the owner of ${key}`, account.Owner_Account__c, owners.length > 0 ? owners : [null]);
  }
  const foundPhones = rowsOf('Phone__c')
    .filter(({ Account__c }) => !nameless.some((key) => accountOf(key)?.Id === Account__c))
    .map(({ Number__c, Account__c }) => `${Number__c} of ${Account__c}`);
  oracle.items('phones', foundPhones, phones);
  for (const { Id, Number__c } of rowsOf('Phone__c')) {
    if (typed.has(Id)) oracle.same(`the number that a user gave ${Id}`, Number__c, typed.get(Id));
  }
  const junctions = rowsOf('Partnership__c').map(({ From__c, To__c }) => String([From__c, To__c]));
  oracle.items('partnerships', junctions, endsOf('Partner').map(String));
}
