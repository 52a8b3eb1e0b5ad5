import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import * as z from 'zod';
import { parseConfig } from '../../shared/config/load.ts';
import { editorSchema } from '../../shared/config/schema.ts';
import { renderReference } from './reference.ts';

const PAGE = '../../docs/configuration.md';
const page = readFileSync(new URL(PAGE, import.meta.url), 'utf8');
const [example] = page.match(/(?<=```yaml\n)[^`]+/);

describe('goldline.schema.json', () => {
  it('is up to date (npm test -- -u writes it)', async () => {
    await expect(`${JSON.stringify(editorSchema(), null, 2)}\n`).toMatchFileSnapshot(
      '../../goldline.schema.json',
    );
  });

  it('accepts a valid config and refuses a misspelt key', () => {
    const schema = z.fromJSONSchema(editorSchema());
    expect(schema.safeParse(parse(example)).error).toBeUndefined();
    expect(schema.safeParse(parse(example.replace('externalId', 'externalID'))).success).toBe(false);
  });
});

describe('docs/configuration.md', () => {
  it('has an up-to-date reference (npm test -- -u writes it)', async () => {
    const [prose] = page.match(/^.*?-->\n/s);
    await expect(`${prose}\n${renderReference()}\n`).toMatchFileSnapshot(PAGE);
  });

  it('shows a config that loads, and the errors that its slips give', () => {
    expect(Object.keys(parseConfig(example).syncs)).toEqual(['contacts']);
    const slipped = example
      .replace('serviceUser', 'serviceUsr')
      .replace('connection: crm', 'connection: cmr');
    expect(() => parseConfig(slipped)).toThrow(page.match(/(?<=```text\n)[^`]+/)[0].trim());
  });
});
