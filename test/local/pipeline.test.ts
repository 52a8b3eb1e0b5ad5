import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { endpointsSchema } from '../../local/endpoints.ts';
import { startSalesforce } from '../../local/simulators/salesforce/simulator.ts';
import { parseConfig } from '../../shared/config/load.ts';
import { startTestPipeline } from './start.ts';

const scratch = mkdtempSync(join(tmpdir(), 'goldline-pipeline-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const yamlOf = ({ events = '{}', loginUrl = 'https://crm.example.com' } = {}) => `
name: test
connections:
  mdm:
    type: reltio
    tenantUrl: https://tenant.example.com/reltio/api/Tenant
    secret: test/reltio
    events: ${events}
  my-crm: { type: salesforce, loginUrl: '${loginUrl}', secret: test/salesforce, crosswalkSource: Sales }
syncs:
  contacts:
    from: { connection: mdm, entityType: Contact }
    to: { connection: my-crm, object: Contact, externalId: Reltio_Id__c }
    onDelete: { set: { Gone__c: true } }
    fields: { LastName: LastName, Born__c: DoB, Age__c: Age, Tier__c: Loyalty.Tier, Rank__c: { value: 3 } }
`;

async function start(yaml, options) {
  const pipeline = await startTestPipeline(yaml, options);
  onTestFinished(() => pipeline.close());
  return pipeline;
}

/** Handlers that print the events that they get, so that only the wiring is under test. */
const bundles = join(scratch, 'bundles');
mkdirSync(bundles);
writeFileSync(
  join(bundles, 'intake.mjs'),
  'export const handler = async ({ Records }) => Records.forEach(({ body }) => console.log(body));',
);

describe('a local pipeline', () => {
  it('gives each simulator what the config names, and says where it is', async () => {
    const pipeline = await start(yamlOf(), { bundles });
    const { aws, connections } = endpointsSchema.parse(pipeline.endpoints);
    const get = async ({ url, token }, path) =>
      (await fetch(url + path, { headers: { authorization: `Bearer ${token}` } })).json();

    const { fields } = await get(connections['my-crm'], '/services/data/v67.0/sobjects/Contact/describe');
    const custom = fields.filter(({ custom }) => custom).map(({ name, type }) => [name, type]);
    expect(Object.fromEntries(custom)).toEqual({
      Reltio_Id__c: 'string',
      Born__c: 'date',
      Age__c: 'double',
      Tier__c: 'string',
      Rank__c: 'double',
      Gone__c: 'boolean',
    });
    const model = JSON.stringify(await get(connections.mdm, '/configuration'));
    expect(model).toContain('configuration/entityTypes/Contact/attributes/Loyalty/attributes/Tier');
    expect(model).toContain('configuration/sources/Sales');
    expect(JSON.stringify([aws, pipeline.config.connections])).not.toMatch(/https:/);
  });

  it.each([
    ['its own queue', '{}'],
    ["the user's queue", "{ queueArn: 'arn:aws:sqs:eu-west-1:444455556666:events' }"],
    ["the user's topic", "{ topicArn: 'arn:aws:sns:eu-west-1:444455556666:events' }"],
  ])("brings Reltio's events to intake through %s", async (_, events) => {
    const pipeline = await start(yamlOf({ events }), { bundles });
    const id = pipeline.reltio().put({ type: 'Contact', attributes: { LastName: 'Okafor' } });
    await pipeline.idle();
    expect(pipeline.logs.map(({ text }) => JSON.parse(text))).toMatchObject([
      { type: 'ENTITY_CREATED', object: { uri: `entities/${id}` } },
    ]);
  });

  it('deploys another config over the same simulators, with the code that `adjust` leaves', async () => {
    const handler = `
      import config from './config.json' with { type: 'json' };
      export const handler = async () => config.connections['my-crm'];`;
    const adjust = (_, codeFolder) => writeFileSync(join(codeFolder, 'sweep.mjs'), handler);
    const pipeline = await start(yamlOf(), { bundles, adjust });
    const before = await pipeline.invoke('sweep');
    await pipeline.redeploy(parseConfig(yamlOf().replace('Sales }', 'Sales, shards: 9 }')));
    expect(await pipeline.invoke('sweep')).toEqual({ ...before, shards: 9 });
  });
});

describe('a live connection', () => {
  const stubSecret = (text) => {
    vi.stubEnv('GOLDLINE_SECRET_MY_CRM', text);
    onTestFinished(() => vi.unstubAllEnvs());
  };

  it.each([
    ['my-crm', undefined, 'GOLDLINE_SECRET_MY_CRM is not set'],
    ['my-crm', 'hunter2', /^GOLDLINE_SECRET_MY_CRM is not a JSON object(?!.*hunter2)/],
    ['crm', '{}', 'No connection is named "crm". The config has: mdm, my-crm.'],
  ])('%s with the secret %s is refused', async (name, secret, reason) => {
    stubSecret(secret);
    await expect(start(yamlOf(), { bundles, live: [name] })).rejects.toThrow(reason);
  });

  it('gets the deliveries, which are recorded with no credentials', async () => {
    const fields = {
      Born__c: 'date',
      Age__c: 'number',
      Tier__c: 'text',
      Rank__c: 'number',
      Gone__c: 'boolean',
    };
    const org = await startSalesforce({ objects: [{ name: 'Contact', externalId: 'Reltio_Id__c', fields }] });
    onTestFinished(() => org.server.close());
    stubSecret(JSON.stringify(org.secret));
    const record = join(scratch, 'recording');
    const pipeline = await start(yamlOf({ loginUrl: org.url }), { live: ['my-crm'], record });
    const credentials = new Set([org.secret.clientSecret, pipeline.reltio().secret.clientSecret]);
    for (const { server } of [org, pipeline.reltio()]) {
      server.intercept = ({ headers }) => void credentials.add(headers.authorization?.split(' ')[1]);
    }

    pipeline.reltio().put({ type: 'Contact', attributes: { LastName: 'Okafor' } });
    await pipeline.idle();

    expect(org.records('Contact')).toMatchObject([{ LastName: 'Okafor' }]);
    const saved = readdirSync(record).map((file) => readFileSync(join(record, file), 'utf8'));
    expect(saved.join()).toContain('"LastName":"Okafor"');
    expect(saved.join().match(/"access_token":"REDACTED"/g)).toHaveLength(2);
    expect([...credentials].filter((credential) => saved.join().includes(credential))).toEqual([]);
  });
});
