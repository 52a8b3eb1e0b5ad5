import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { checkBuckets } from '../../cli/live-buckets.ts';
import { parseConfig } from '../../shared/config/load.ts';
import { connectors } from '../../shared/connectors/registry.ts';
import { Catalog } from '../../shared/engine/catalog.ts';

const STATUSES = { present: 200, guarded: 403, missing: 404, abroad: 301, unclear: 400 };

test('a bucket that is missing or in another region is a problem, and one that is only closed to the user is not', async () => {
  const server = createServer(({ url }, response) => response.writeHead(STATUSES[url.split('/')[1]]).end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const lakes = Object.keys(STATUSES).map((bucket) => [bucket, { type: 's3', bucket }]);
  const email = { type: 'marketing-cloud', authUrl: 'https://mc.example.com', secret: 'mc' };
  const connections = { email, own: { type: 's3' }, ...Object.fromEntries(lakes) };
  const opens = {
    from: { connection: 'email', object: 'OpenEvent' },
    to: { connection: 'own' },
    fields: { id: 'meta.id' },
  };
  const catalog = new Catalog(
    parseConfig(stringify({ name: 'test', connections, syncs: { opens } })),
    connectors,
  );
  const aws = { endpoint: `http://127.0.0.1:${server.address().port}`, region: 'us-east-1' };
  expect(await checkBuckets(catalog, { aws })).toEqual({
    findings: [
      { path: ['connections', 'missing'], message: 'The bucket missing does not exist.' },
      {
        path: ['connections', 'abroad'],
        message: "The bucket abroad is in another region than the stack's.",
      },
    ],
    warnings: [
      { path: ['connections', 'unclear'], message: expect.stringContaining('could not be checked') },
    ],
  });
});
