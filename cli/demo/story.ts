import records from '../../examples/demo/reltio.json' with { type: 'json' };
import type { PlainMessage } from '../../local/aws/aws.ts';
import { crosswalksSchema } from '../../shared/connectors/reltio/entity.ts';
import { decideHolds, listHolds } from '../../shared/engine/holds.ts';
import { counted, listCounts } from '../terminal.ts';
import type { Aftermath, Stage } from './stage.ts';

const WAVE = 200;
const MOST_WRITES_LISTED = 3;

const { ada, bjorn, chen, dara, emil, harbour, harbourAgain } = records;

function listWrites({ writes }: Aftermath): string[] {
  if (writes.length === 0) return ['Salesforce: no write'];
  if (writes.length > MOST_WRITES_LISTED) {
    const kinds = [...Map.groupBy(writes, ({ operation }) => `${operation}d`)];
    return [`Salesforce: ${listCounts(Object.fromEntries(kinds.map(([kind, own]) => [kind, own.length])))}`];
  }
  return writes.map(({ operation, object, id, fields, mergedIds }) => {
    if (mergedIds) return `Salesforce: merged ${object} ${mergedIds.join(', ')} into ${id}`;
    const what = fields.length === 1 ? `only ${fields[0]}` : counted(fields.length, 'field');
    const sent = operation === 'update' ? `, sending ${what}` : '';
    return `Salesforce: ${operation}d ${object} ${id}${sent}`;
  });
}

export async function tellStory(stage: Stage): Promise<void> {
  await tellEverydayChanges(stage);
  await tellFamilies(stage);
  await tellFailures(stage);
  await tellDeletes(stage);
}

async function tellEverydayChanges(stage: Stage): Promise<void> {
  const { pipeline } = stage;
  const reltio = pipeline.reltio();
  await stage.scene(
    'Three people and a company with one phone are created in Reltio',
    () => [ada, bjorn, chen, harbour].map(reltio.put),
    (aftermath) => {
      const crosswalks = crosswalksSchema.parse(reltio.entity(ada.id)?.crosswalks);
      const links = crosswalks.map(({ type, value }) => `${type.split('/').at(-1)} ${value}`);
      return [
        ...listWrites(aftermath),
        `Reltio: ${counted(reltio.writes, 'callback')}, whose own events come back as echoes`,
        `Ada's crosswalks are now: ${links.join(', ')}`,
      ];
    },
  );

  const retitle = (Title: string) => stage.withholdEvents(() => reltio.patch(ada.id, { Title }));
  const older = retitle('Senior Buyer');
  const newer = retitle('Head of Purchasing');
  const deliver = (title: string, events: PlainMessage[]) =>
    stage.scene(
      title,
      () => pipeline.sendEvents(events),
      (aftermath) => {
        const row = pipeline
          .salesforce()
          .records('Contact')
          .find((own) => own.Reltio_Id__c === ada.id);
        return [...listWrites(aftermath), `Her title there: ${row?.Title}`];
      },
    );
  await deliver("Ada's title changes twice, and the second event arrives first", newer);
  await deliver('The same event arrives again', newer);
  await deliver('The event of her earlier title arrives late', older);

  await stage.scene(
    "Björn's middle name changes, which no mapping reads",
    () => reltio.patch(bjorn.id, { MiddleName: 'Erik' }),
    listWrites,
  );
  await stage.scene(
    `Dara is created as ${dara.attributes.Status}, and the filter is ${pipeline.config.syncs.contacts?.filter}`,
    () => reltio.put(dara),
    listWrites,
  );
}

async function tellFamilies(stage: Stage): Promise<void> {
  const reltio = stage.pipeline.reltio();
  const org = stage.pipeline.salesforce();
  const listAccounts = (aftermath: Aftermath) => [
    ...listWrites(aftermath),
    ...org.records('Account').map(({ Id, Name }) => {
      const phones = org.records('Phone__c').filter((phone) => phone.Account__c === Id);
      const people = org.records('Contact').filter((contact) => contact.AccountId === Id);
      const members = [...phones.map((phone) => phone.Number__c), ...people.map((one) => one.FirstName)];
      return `Under the account ${Name}: ${members.sort().join(', ')}`;
    }),
  ];
  await stage.scene(
    'The company is entered a second time, with two other phones',
    () => reltio.put(harbourAgain),
    listAccounts,
  );
  await stage.scene(
    'A relationship says that the second one employs Ada',
    () => reltio.relate({ type: 'Employs', start: harbourAgain.id, end: ada.id }),
    listAccounts,
  );
  await stage.scene(
    'Reltio merges the two companies',
    () => reltio.merge(harbour.id, harbourAgain.id),
    listAccounts,
  );
  await stage.scene(
    'A data steward marks the fax number as ignored',
    () => reltio.ignore(harbour.id, 'Phone', { where: { Type: 'Fax' } }),
    listAccounts,
  );
}

async function tellFailures(stage: Stage): Promise<void> {
  const reltio = stage.pipeline.reltio();
  const org = stage.pipeline.salesforce();
  const lock = { statusCode: 'UNABLE_TO_LOCK_ROW', message: 'unable to obtain exclusive access', fields: [] };
  const answers: string[] = [];
  org.trigger = () => {
    const error = answers.length === 0 ? lock : undefined;
    answers.push(`Try ${answers.length + 1}: ${error?.statusCode ?? 'saved'}`);
    return error;
  };
  await stage.scene(
    "Björn's title changes while his row is locked in Salesforce",
    () => reltio.patch(bjorn.id, { Title: 'Lead Engineer' }),
    (aftermath) => [answers.join('. '), ...listWrites(aftermath)],
  );
  org.trigger = undefined;

  await stage.scene(
    'Emil is created with a broken email address',
    () => reltio.put(emil),
    ({ status }) => status.syncs.contacts?.failures.map(({ key, message }) => `${key}: ${message}`) ?? [],
  );
}

async function tellDeletes(stage: Stage): Promise<void> {
  const reltio = stage.pipeline.reltio();
  await stage.scene('Chen is deleted in Reltio', () => reltio.remove(chen.id), listWrites);

  const visitors = Array.from({ length: WAVE }, (_, number) => ({
    id: `0Fair${number}`,
    type: 'Contact',
    attributes: { LastName: `Visitor ${number}` },
  }));
  await stage.scene(
    `A list of ${WAVE} trade fair visitors is loaded`,
    () => visitors.map(reltio.put),
    listWrites,
  );

  const allowed = stage.pipeline.config.syncs.contacts?.brake.deletesPerHour;
  const holds = () => listHolds(stage.stack, 'contacts');
  await stage.scene(
    `A purge deletes them all, and the demo's brake allows ${allowed} deletes an hour`,
    () => visitors.map(({ id }) => reltio.remove(id)),
    async (aftermath) => [
      ...listWrites(aftermath),
      ...(await holds()).map(({ reason }) => `Held: ${reason}`),
    ],
  );
  await stage.scene(
    'An operator looks, and approves (goldline approve contacts)',
    async () => Promise.all((await holds()).map((held) => decideHolds(stage.stack, held, true))),
    listWrites,
  );
}
