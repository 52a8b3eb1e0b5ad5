import type { Schemas } from '../../../engine/connector.ts';
import { FailureError } from '../../../engine/failure.ts';
import type { Finder, FindRequest, LookupConnector } from '../../../engine/finder.ts';
import type { Endpoint } from '../../../engine/settings.ts';
import type { Scope } from '../../../mapping/shape.ts';
import { MarketingCloudClient } from '../client.ts';
import { fold, named } from '../columns.ts';
import { givesCasedKey, spellSafely } from '../key-spelling.ts';
import { marketingCloudConnection } from '../settings.ts';
import { isXmlText } from '../soap.ts';
import { isAddress } from '../values.ts';
import { Entities, savedEntity } from './entities.ts';
import { type Cell, cellOf, type Entity, propertiesFor, tableEntity, toCell } from './entity.ts';
import { toFilterValue } from './selection.ts';
import { lookupTable, type Naming } from './settings.ts';
import { pathOf, rowShape, scopeOf } from './view.ts';

/** Names are checked against the template, since each record may name another table. */
function namingOf(table: Endpoint): Naming {
  return { ...lookupTable.parse(table), tableName: undefined };
}

/** The service ignores letter case, and as SQL Server does, spaces at the end. */
function comparable(cell: Cell): string {
  return fold(String(cell)).trimEnd();
}

class MarketingCloudFinder implements Finder {
  readonly #client: MarketingCloudClient;
  readonly #entities: Entities;

  constructor(client: MarketingCloudClient) {
    this.#client = client;
    this.#entities = new Entities(client);
  }

  fetchSchemas(tables: readonly Endpoint[], deadline: number): Promise<Schemas> {
    return this.#entities.fetchSchemas(tables.map(namingOf), deadline);
  }

  async find(
    { sync, table, tableName, by, keys, fields: names }: FindRequest,
    deadline: number,
  ): Promise<Scope[][]> {
    const declared = await this.#entities.get(namingOf(table), deadline);
    const entity = tableName === undefined ? declared : await this.#madeTable(tableName, deadline);
    if (!entity) return keys.map(() => []);
    const fields = declared.fields.filter((field) => names.includes(pathOf(declared, field)[0] ?? ''));
    const keyField = named(entity.fields, by);
    const lacking = keyField
      ? fields.find(({ name }) => !entity.fields.some((one) => one.name === name))?.name
      : by;
    if (!keyField || lacking) {
      const message = `The table ${entity.name} has no field ${lacking}, which its template has. Add it there.`;
      throw new FailureError({ kind: 'permanent', code: 'LOOKUP_FIELD', message });
    }
    if (keyField.isAttribute) {
      const message = `${by} is a profile attribute, by which Marketing Cloud cannot find subscribers.`;
      throw new FailureError({ kind: 'blocked', code: 'MAPPING', message });
    }
    const query = { objectType: entity.objectType, properties: propertiesFor([keyField, ...fields]) };
    // A sync has written such an id with a suffix, unless it has exactKeys. In another case, it is someone else's.
    const isCased = keyField.kind === 'text' && givesCasedKey(sync, table.key);
    const spellings = (key: string) => (isCased ? [spellSafely(key), key] : [key]);
    const possible = keys.flatMap(spellings).filter((key) => toFilterValue(keyField, key) !== undefined);
    // Two spellings of one key in different calls would find its row twice.
    const spell = (key: string) => comparable(toCell(keyField.kind, key));
    const distinct = new Map(possible.map((key) => [spell(key), key]));
    const rows = await this.#client.retrieveIn(query, keyField.name, distinct.values(), deadline);
    const byKey = Map.groupBy(rows, (row) => comparable(cellOf(row, keyField)));
    const rowsAt = (key: string) =>
      (byKey.get(spell(key)) ?? []).filter(
        (row) => !isCased || isAddress(key) || cellOf(row, keyField) === key,
      );
    return keys.map((key) => {
      const found =
        spellings(key)
          .map(rowsAt)
          .find(({ length }) => length > 0) ?? [];
      return found.map((row) => scopeOf(declared, (field) => cellOf(row, field), fields));
    });
  }

  /** A table that no record has made yet has no rows. */
  async #madeTable(name: string, deadline: number): Promise<Entity | undefined> {
    const table = isXmlText(name) ? await this.#entities.table(name, deadline) : undefined;
    return table && tableEntity(table);
  }
}

export const marketingCloudLookup: LookupConnector = {
  table: lookupTable,
  connect: (connection, secrets) =>
    new MarketingCloudFinder(new MarketingCloudClient(marketingCloudConnection.parse(connection), secrets)),
  shape(table, schemas) {
    const entity = savedEntity(namingOf(table), schemas);
    return entity && rowShape(entity);
  },
};
