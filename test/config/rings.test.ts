import { expect, test } from 'vitest';
import { parseConfig } from '../../shared/config/load.ts';
import { configText } from '../world.ts';

const west = {
  type: 'salesforce',
  loginUrl: 'https://west.example.com',
  secret: 'west',
  crosswalkSource: 'West',
};
const copy = (from, to) => ({
  from: { connection: from, object: 'Lead' },
  to: { connection: to, object: 'Lead' },
  fields: { LastName: 'LastName' },
});
const load = (syncs) => () => parseConfig(configText({ connections: { west }, syncs }));

test('syncs that would copy their own records for ever are refused', () => {
  expect(load({ out: copy('crm', 'west') })).not.toThrow();
  expect(load({ itself: copy('crm', 'crm') })).toThrow(/leads back/);
  expect(load({ out: copy('crm', 'west'), back: copy('west', 'crm') })).toThrow(/leads back/);
});
