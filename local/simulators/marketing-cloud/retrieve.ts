import { randomUUID } from 'node:crypto';
import type { XmlElement } from '../xml.ts';
import type { BusinessUnit } from './account.ts';
import { type Call, unitNamed } from './call.ts';
import { booleanOf, childOf, childrenOf, numberOf, textElements, textOf } from './elements.ts';
import { entityNamed } from './entities.ts';
import type { Selection } from './entity.ts';
import type { Answer } from './envelope.ts';
import { RetrieveRefusal } from './refusals.ts';

interface Cursor {
  readonly home: BusinessUnit;
  readonly results: Iterator<string>;
  readonly batchSize: number;
  remaining: number;
  usedAt: number;
}

function unitsToRead(call: Call, request: XmlElement | undefined): readonly (BusinessUnit | undefined)[] {
  if (booleanOf(request, 'QueryAllAccounts')) return call.reach;
  const clients = childrenOf(request, 'ClientIDs');
  return clients.length > 0 ? clients.map((client) => unitNamed(call, client)) : [call.home];
}

function select(call: Call, unit: BusinessUnit | undefined, request: XmlElement | undefined): Selection {
  const type = textOf(request, 'ObjectType') ?? '';
  const entity = unit && entityNamed(unit, type);
  if (unit && !entity)
    throw new RetrieveRefusal(
      `Unable to find a handler for object type: ${type}. Object types are case-sensitive, check spelling.`,
    );
  if (!entity || !call.scopes.includes(entity.scope)) throw new RetrieveRefusal('API Permission Failed');
  const names = childrenOf(request, 'Properties').map(({ text }) => text);
  if (names.length === 0) throw new RetrieveRefusal('At least one property must be requested.');
  return entity.select(names, childOf(request, 'Filter'));
}

function openCursor(call: Call, request: XmlElement | undefined): Cursor {
  const selections = unitsToRead(call, request).map((unit) => select(call, unit, request));
  const remaining = selections.reduce((sum, { count }) => sum + count, 0);
  if (remaining > call.account.switches.mostRowsInTime)
    throw new RetrieveRefusal(
      'Timeout expired. The timeout period elapsed prior to completion of the operation.',
    );
  const results = selections.values().flatMap((one) => one.results);
  const batchSize = Math.max(numberOf(childOf(request, 'Options'), 'BatchSize') ?? 0, 0) || Infinity;
  return { home: call.home, results, batchSize, remaining, usedAt: 0 };
}

/** Answers Retrieve. Each call moves its cursor on, so a page whose answer is lost stays lost. */
export class Retriever {
  /** Least recently used first. */
  readonly #cursors = new Map<string, Cursor>();

  retrieve(call: Call, message: XmlElement): Answer {
    try {
      return this.#nextPage(call, childOf(message, 'RetrieveRequest'));
    } catch (error) {
      if (!(error instanceof RetrieveRefusal)) throw error;
      return {
        xml: textElements({ OverallStatus: `Error: ${error.message}`, RequestID: randomUUID() }),
        records: 0,
      };
    }
  }

  #nextPage(call: Call, request: XmlElement | undefined): Answer {
    const { switches, clock } = call.account;
    for (const [id, { usedAt }] of this.#cursors) {
      if (clock.now() - usedAt < switches.cursorLifetimeMs) break;
      this.#cursors.delete(id);
    }
    const continued = textOf(request, 'ContinueRequest') ?? '';
    const cursor = continued ? this.#cursors.get(continued) : openCursor(call, request);
    if (cursor?.home !== call.home)
      throw new RetrieveRefusal('The RequestID sent through ContinueRequest does not exist.');
    this.#cursors.delete(continued);

    const records = Math.min(cursor.remaining, cursor.batchSize, switches.pageSize);
    const page = Array.from({ length: records }, () => cursor.results.next().value);
    cursor.remaining -= records;
    cursor.usedAt = clock.now();
    const id = continued && !switches.cursorIdChanges ? continued : randomUUID();
    if (cursor.remaining > 0) this.#cursors.set(id, cursor);
    const head = textElements({
      OverallStatus: cursor.remaining > 0 ? 'MoreDataAvailable' : 'OK',
      RequestID: id,
    });
    return { xml: head + page.join(''), records };
  }
}
