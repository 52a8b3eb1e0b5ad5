import records from '../../examples/demo/reltio.json' with { type: 'json' };
import { Data360Client } from '../../shared/connectors/data360/client.ts';
import { data360Connection } from '../../shared/connectors/data360/settings.ts';
import { queryRows } from '../../shared/connectors/data360/source/export.ts';
import { groupFailures, replayFailures } from '../../shared/operations/failures.ts';
import { decideOn, findHolds } from '../../shared/operations/holds.ts';
import { counted } from '../terminal.ts';
import type { Fact } from './changes.ts';
import { tellFeeds } from './feeds.ts';
import type { Stage } from './stage.ts';

const WAVE = 200;
const MINUTE_MS = 60_000;

const { ada, bjorn, chen, emil, harbour, harbourLtd } = records;

export async function tellStory(stage: Stage): Promise<void> {
  await tellPeople(stage);
  await tellOtherSides(stage);
  await tellCompanies(stage);
  await tellFailure(stage);
  await tellPurge(stage);
  await tellFeeds(stage);
}

async function tellPeople(stage: Stage): Promise<void> {
  const { pipeline } = stage;
  const reltio = pipeline.reltio();
  await stage.scene('Three people are created in Reltio', {
    change: () => [ada, bjorn, chen].map(reltio.put),
    observe() {
      const { table, fields } = pipeline.simulator('data360').stream('person');
      return [['Data 360', `Goldline created ${table.spec.name}, with ${counted(fields.length, 'column')}`]];
    },
  });

  const retitle = (Title: string) => stage.withholdEvents(() => reltio.patch(ada.id, { Title }));
  const [older, newer] = [retitle('Senior Buyer'), retitle('Head of Purchasing')];
  await stage.scene(
    'Ada is promoted twice. The second event arrives first, then again, and the first one last',
    {
      async operate() {
        for (const events of [newer, newer, older]) {
          pipeline.sendEvents(events);
          await pipeline.idle();
        }
      },
    },
  );
  await stage.scene("Chen's middle name changes, which no mapping reads", {
    change: () => reltio.patch(chen.id, { MiddleName: 'Li' }),
  });
}

async function tellOtherSides(stage: Stage): Promise<void> {
  const { pipeline } = stage;
  const org = pipeline.salesforce();
  await stage.scene("A sales rep changes Ada's last name in Salesforce, and a poll finds it", {
    change() {
      pipeline.clock.advance(MINUTE_MS);
      const contact = org.records('Contact').find(({ Reltio_Id__c }) => Reltio_Id__c === ada.id);
      org.update(String(contact?.Id), { LastName: 'Reyes' });
    },
    operate: () => pipeline.invoke('poll'),
  });

  const account = pipeline.simulator('marketing-cloud');
  const subscriber = () => account.subscribers().find((one) => one.attributes['First Name'] === 'Björn');
  await stage.scene('Björn opts out in Marketing Cloud, and later gets a new address in Reltio', {
    change() {
      account.unsubscribe(subscriber()?.subscriberKey ?? '');
      pipeline.reltio().patch(bjorn.id, { Email: { Type: 'Work', Email: 'bjorn@example.org' } });
    },
    observe: () => [['Marketing Cloud', `His status is ${subscriber()?.status}`]],
  });

  await stage.scene('An analyst queries Data 360', {
    async observe() {
      const { catalog, secrets } = stage.site;
      const client = new Data360Client(data360Connection.parse(catalog.connection('lake')), secrets);
      const object = pipeline.simulator('data360').stream('person').table.spec.name;
      const sql = `SELECT "last_name__c", "title__c" FROM "${object}" ORDER BY 1`;
      const pages = await Array.fromAsync(queryRows(client, { sql, parameters: [] }, Infinity));
      const rows = pages.flatMap((page) => page.rows).map((row) => row.join(', '));
      return [
        ['goldline query', sql],
        ['goldline query', rows.join(' | ')],
      ];
    },
  });
}

async function tellCompanies(stage: Stage): Promise<void> {
  const reltio = stage.pipeline.reltio();
  await stage.scene("Ada's employer is entered in Reltio twice, with a phone each", {
    change() {
      reltio.put(harbour);
      // In a merge, the later name survives.
      stage.pipeline.clock.advance(1000);
      reltio.put(harbourLtd);
      reltio.relate({ type: 'Employs', start: harbour.id, end: ada.id });
    },
  });
  await stage.scene('Reltio merges the two', { change: () => reltio.merge(harbourLtd.id, harbour.id) });
}

async function tellFailure(stage: Stage): Promise<void> {
  const { pipeline, site } = stage;
  const org = pipeline.salesforce();
  const refusal = {
    statusCode: 'FIELD_CUSTOM_VALIDATION_EXCEPTION',
    message: 'A contact needs a title.',
    fields: ['Title'],
  };
  await stage.scene('Emil is created, and a validation rule in Salesforce refuses him', {
    change() {
      org.trigger = ({ records }) => records.map(({ Title }) => (Title ? undefined : refusal));
      pipeline.reltio().put(emil);
    },
    observe: async () =>
      (await groupFailures(site)).map(({ sync, keys, message }) => [
        'goldline failures',
        `${sync} ${keys.join(', ')}: ${message}`,
      ]),
  });
  await stage.scene('An admin turns the rule off, and runs goldline replay contacts', {
    change() {
      org.trigger = undefined;
    },
    operate: () => replayFailures(site, { sync: 'contacts' }),
  });
}

async function tellPurge(stage: Stage): Promise<void> {
  const { pipeline, site } = stage;
  const reltio = pipeline.reltio();
  const prospects = Array.from({ length: WAVE }, (_, number) => ({
    id: `0Fair${number}`,
    type: 'Organization',
    attributes: { Name: `Prospect ${number}` },
  }));
  await stage.scene(`${WAVE} prospects are loaded into Reltio`, { change: () => prospects.map(reltio.put) });

  const allowed = pipeline.config.syncs.accounts?.brake.deletesPerHour;
  const holds = () => findHolds(site, { sync: 'accounts' });
  await stage.scene(`A purge deletes them all, and the demo's brake allows ${allowed} deletes an hour`, {
    change: () => prospects.map(({ id }) => reltio.remove(id)),
    observe: async () => (await holds()).map(({ reason }): Fact => ['goldline status', `Held: ${reason}`]),
  });
  await stage.scene('An operator looks, and runs goldline approve accounts', {
    operate: async () => decideOn(site, await holds(), true),
  });
}
