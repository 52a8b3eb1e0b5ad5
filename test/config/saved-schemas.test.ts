import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readSavedSchemas, saveSchemas } from '../../shared/config/saved-schemas.ts';
import { temporaryFolder } from './files.ts';

describe('saved schemas', () => {
  it('are empty until some are saved, and are kept by connection', () => {
    const config = { schemas: join(temporaryFolder(), 'schemas') };
    expect(readSavedSchemas(config, 'crm')).toEqual({});
    saveSchemas(config, 'crm', { Contact: { version: 1 }, Account: { version: 1 } });
    saveSchemas(config, 'crm', { Contact: { version: 2 } });
    expect(readSavedSchemas(config, 'crm')).toEqual({ Account: { version: 1 }, Contact: { version: 2 } });
    expect(readSavedSchemas(config, 'mdm')).toEqual({});
  });

  it('may have a byte order mark and other files beside them, but must be JSON', () => {
    const config = { schemas: temporaryFolder() };
    const write = (name, text) => writeFileSync(join(config.schemas, 'crm', name), text);
    saveSchemas(config, 'crm', { Contact: {} });
    write('Contact.json', '\uFEFF{"name": "Contact"}');
    write('._Contact.json', 'Finder data');
    write('README.md', 'Notes');
    expect(readSavedSchemas(config, 'crm')).toEqual({ Contact: { name: 'Contact' } });
    write('Lead.json', '{"name": ');
    expect(() => readSavedSchemas(config, 'crm')).toThrow(/Lead\.json is not valid JSON/);
  });

  it('are never written outside their folder', () => {
    expect(() => saveSchemas({ schemas: temporaryFolder() }, 'crm', { '../x': {} })).toThrow(
      'not a file name',
    );
  });
});
