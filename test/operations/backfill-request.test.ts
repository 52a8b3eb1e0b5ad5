import { expect, it } from 'vitest';
import { parseConfig } from '../../shared/config/load.ts';
import { connectors } from '../../shared/connectors/registry.ts';
import { Catalog } from '../../shared/engine/catalog.ts';
import { checkRequest } from '../../shared/operations/backfill-request.ts';
import { configText } from '../world.ts';

const toTable = (from) => ({
  from,
  to: { connection: 'db', table: 'people', key: 'id' },
  fields: { id: 'meta.id' },
});
const config = configText({
  connections: { db: { type: 'postgres', url: 'postgres://db.example.com/crm', secret: 'db' } },
  syncs: {
    people: toTable({ connection: 'mdm', entityType: 'Contact' }),
    staff: toTable({ connection: 'mdm', entityType: 'Employee' }),
    guests: {
      from: { file: 'guests/*.csv', key: 'Id' },
      to: { connection: 'db', table: 'guests', key: 'id' },
      fields: { id: 'Id' },
    },
  },
});
const site = { catalog: new Catalog(parseConfig(config), connectors) };

it.each([
  [{ syncs: ['contact'] }, 'There is no sync contact'],
  [{ syncs: ['guests'] }, 'Send a file with every row'],
  [{ syncs: ['people', 'staff'], where: 'x' }, 'read different records'],
  [{ syncs: ['people'], where: ' ' }, 'A filter must have'],
  [{ syncs: ['people'], keys: [] }, 'Give 1 to 500,000 keys'],
  [{ syncs: ['people'], keys: ['a', 'b c'] }, '"b c" is not the id'],
  [{ syncs: ['people'], keys: ['a'], recreate: true }, 'has to be loaded whole'],
  [{ syncs: ['contacts'], recreate: true }, 'cannot be cleared'],
  [{ syncs: ['people'], recreate: true }, 'staff also writes to the table public.people in db'],
])('refuses %j', (request, message) => {
  expect(() => checkRequest(site, request)).toThrow(message);
});

it('takes every sync but those of files, and names what it would clear once', () => {
  expect(checkRequest(site, {}).syncs.map(({ name }) => name)).toEqual(['contacts', 'people', 'staff']);
  expect(checkRequest(site, { syncs: ['people', 'staff'], recreate: true }).clears).toHaveLength(1);
});
