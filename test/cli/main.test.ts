import { createServer } from 'node:http';
import { describe, expect, it } from 'vitest';
import { closeServer, listenOnLoopback } from '../../local/loopback.ts';
import { goldline, project, sampleConfig } from './run.ts';

describe.concurrent('the command', () => {
  it.each([
    ['status --verbose', "unknown option '--verbose'"],
    ['validate --config none.yaml', 'no such file'],
    ['preview contact examples/contacts.json', 'Did you mean contacts?'],
    ['preview contacts none.json', 'none.json: There is no such file'],
    ['approve --reject', 'Name the sync'],
    ['approve --only unmerge', 'delete, clear, merge, create, match'],
    ['dev --endpoints goldline.yaml', 'holds something else'],
    ['--config mine.yaml demo', 'To run yours: goldline dev --config mine.yaml'],
  ])('takes `%s` as wrong use', async (words, message) => {
    const { code, stdout, stderr } = await goldline(words.split(' '), { cwd: project() });
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  it('reports an invalid config as a finding, at its line', async () => {
    const cwd = project({ 'other.yaml': sampleConfig.replace('filter:', 'fliter:') });
    const { code, stdout } = await goldline(['--config', 'other.yaml', 'validate', '--json'], { cwd });
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({ valid: false, problems: [{ key: 'syncs.contacts.fliter' }] });
  });

  it.each(['goldline.yaml', 'examples/demo/goldline.yaml'])(
    'finds nothing to warn of in %s',
    async (file) => {
      const { stdout } = await goldline(['validate', '--config', file, '--json']);
      expect(JSON.parse(stdout)).toMatchObject({ valid: true, warnings: [] });
    },
  );

  it('passes a config with warnings, and says what went unchecked', async () => {
    const config = sampleConfig.replace(/ +serviceUser.*\n/, '').replace(', externalId: Reltio_Id__c', '');
    const { code, stdout } = await goldline(['validate'], { cwd: project({ 'goldline.yaml': config }) });
    expect(code).toBe(0);
    expect(stdout).toMatch(/warning: .*connections\.mdm: has no serviceUser/);
    expect(stdout).toMatch(/warning: .*syncs\.contacts\.to: has no externalId/);
    expect(stdout).toContain('accounts: no saved schema of mdm or crm');
  });

  it.each([
    ['is valid', sampleConfig.replaceAll('\n', '\r')],
    [':2: A non-breaking space follows the key', sampleConfig.replace('name: ', 'name:\u00a0')],
  ])('says of a config with odd white space: %s', async (message, config) => {
    const { stdout } = await goldline(['validate'], { cwd: project({ 'goldline.yaml': config }) });
    expect(stdout).toContain(message);
  });

  const keys = { AWS_ACCESS_KEY_ID: 'test', AWS_SECRET_ACCESS_KEY: 'test' };
  it.each([
    ['No AWS region is set', keys],
    ['No AWS credentials were found', { AWS_REGION: 'eu-west-1' }],
    ['There is no stack goldline-sample in eu-west-1', { AWS_REGION: 'eu-west-1', ...keys }],
  ])('says: %s', async (message, env) => {
    const error = '<Error><Code>ValidationError</Code><Message>Stack does not exist</Message></Error>';
    const server = createServer((_, response) =>
      response.writeHead(400).end(`<ErrorResponse>${error}</ErrorResponse>`),
    );
    const AWS_ENDPOINT_URL = await listenOnLoopback(server);
    const { code, stderr } = await goldline(['status'], { env: { ...env, AWS_ENDPOINT_URL } });
    await closeServer(server);
    expect(code).toBe(1);
    expect(stderr).toContain(message);
  });
});
