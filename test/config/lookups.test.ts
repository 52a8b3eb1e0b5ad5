import { expect, it } from 'vitest';
import { parseConfig } from '../../shared/config/load.ts';
import { configText } from '../world.ts';

const owner = { connection: 'crm', object: 'User', by: 'Email', key: 'Email.Email' };

it.each([
  [
    { lookups: { owner: { ...owner, connection: 'mdm' } } },
    "lookups.owner.connection: A reltio connection cannot be a lookup's table.",
  ],
  [{ lookups: { owner: { ...owner, key: 'uper(A)' } } }, 'lookups.owner.key: There is no function uper()'],
  [{ lookups: { owner: { ...owner, by: undefined } } }, 'lookups.owner.by: is missing'],
  [{ lookups: { 'the-owner': owner } }, 'must have no hyphen'],
  [
    { lookups: { owner }, filter: 'has(lookup.onwer)' },
    'filter: There is no lookup.onwer. Did you mean owner?',
  ],
  [
    { existingId: 'SfId' },
    'existingId: names the record to update, so the sync cannot have to.externalId too.',
  ],
])('refuses %j', (sync, message) => {
  expect(() => parseConfig(configText({ sync }))).toThrow(message);
});
