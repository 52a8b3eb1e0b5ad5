import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { contact, goldline, jsonLines, project, sampleConfig, start } from './run.ts';

const line = (id, values = { LastName: 'Okafor' }) => JSON.stringify(contact(id, values));
const created = (id) => `{"type":"ENTITY_CREATED","object":${line(id)}}`;

describe.concurrent('preview', () => {
  it('maps the example events as the pipeline would', async () => {
    const { code, stdout } = await goldline(['--json', 'preview', 'contacts', 'examples/events.jsonl']);
    const [first, ...others] = jsonLines(stdout);
    expect(code).toBe(0);
    expect(first).toEqual({
      key: '0Ada1xQ',
      outcome: 'mapped',
      record: {
        FirstName: 'Ada',
        LastName: 'Okafor',
        Title: 'Buyer',
        Email: 'ada.okafor@example.com',
        Phone: '555-0101',
        Birthdate: '1984-03-09',
        LeadSource: 'Web',
        Reltio_Id__c: '0Ada1xQ',
      },
    });
    const verdicts = others.map(({ outcome, reason }) => reason?.split(':')[0] ?? outcome);
    expect(verdicts).toEqual(['mapped', 'unmapped', 'other-type', 'deleted']);
  });

  it('reads every wrapping from standard input, and fails a bad line alone', async () => {
    const MessageAttributes = { eventType: { StringValue: 'ENTITY_CREATED' } };
    const input = [
      `[${line('array')}]`,
      gzipSync(created('packed')).toString('base64'),
      '{"uri": "entities/cut',
      JSON.stringify({ Type: 'Notification', Message: created('sns') }),
      JSON.stringify({ Messages: [{ Body: `{"object":${line('sqs')}}`, MessageAttributes }] }, null, 4),
      line('inactive', { Status: 'Inactive' }),
    ].join('\n');
    const { code, stdout } = await goldline(['preview', 'contacts', '-', '--json'], { input });
    expect(code).toBe(1);
    expect(jsonLines(stdout)).toMatchObject([
      { key: 'array', outcome: 'mapped' },
      { key: 'packed', outcome: 'mapped' },
      { key: null, outcome: 'failed', reason: expect.stringMatching(/^Line 3: /) },
      { key: 'sns', outcome: 'mapped' },
      { key: 'sqs', outcome: 'mapped' },
      { key: 'inactive', outcome: 'filtered' },
    ]);
  });

  it('warns of names that no record has, and keeps control characters off the terminal', async () => {
    const config = sampleConfig.replace(': LastName', ': LastNmae').replace('Email.Email', 'Email.Emial');
    const Email = { Email: [{ value: 'a@example.com' }] };
    const input = line('a', { FirstName: '\u001b[2J\u009b\u202e', LastName: 'Okafor', Email });
    const cwd = project({ 'goldline.yaml': config });
    const { code, stdout, stderr } = await goldline(['preview', 'contacts', '-'], { cwd, input });
    expect(code).toBe(0);
    expect(stderr).toMatch(/LastNmae.*Did you mean LastName\?/);
    expect(stderr).toMatch(/Email\.Emial.*Did you mean Email\?/);
    expect(stdout).toContain(String.raw`"\u001b[2J\u009b\u202e"`);
    expect(stdout).toContain('1 record: 1 mapped.');
  });

  it('ends quietly when its reader has had enough', async () => {
    const cwd = project({ 'many.jsonl': `${line('a')}\n`.repeat(20_000) });
    const { child, ended } = start(['preview', 'contacts', 'many.jsonl'], { cwd });
    child.stdout.once('data', () => child.stdout.destroy());
    expect(await ended).toMatchObject({ code: 0, stderr: '' });
  });
});
