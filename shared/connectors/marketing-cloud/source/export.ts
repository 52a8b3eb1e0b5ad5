import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../../../engine/backoff.ts';
import type { ExportRequest, RowPage } from '../../../engine/export.ts';
import { attempt, FailureError, isFailed, mappingError } from '../../../engine/failure.ts';
import type { MarketingCloudClient } from '../client.ts';
import { fold } from '../columns.ts';
import { templateNameOf } from '../subjects.ts';
import { SHORTEST_WINDOW_MS } from './checkpoint.ts';
import type { Entities } from './entities.ts';
import { cellOf } from './entity.ts';
import { type Selection, select } from './selection.ts';
import { OBJECT_TYPES } from './settings.ts';

const MOST_THROTTLED_TRIES = 6;
const FIRST_WAIT_MS = 1000;

export async function* exportPages(
  client: MarketingCloudClient,
  entities: Entities,
  request: ExportRequest,
  deadline: number,
): AsyncGenerator<RowPage> {
  const { object: name, since, until } = request;
  const naming = { object: OBJECT_TYPES.find((type) => fold(type) === fold(name)), dataExtension: name };
  if (templateNameOf(naming)) {
    const message = `${name} is a template, so reading it needs a table name. Name a table that was made from it.`;
    throw new FailureError({ kind: 'blocked', code: 'MAPPING', message });
  }
  const selection = select(await entities.get(naming, deadline), {
    ...request,
    isBounded: (since ?? until) !== undefined,
  });
  if (selection.problems.length > 0) throw mappingError(selection.problems);
  yield* readRange(client, selection, since, until, deadline);
}

/** A range that times out is read in halves. Once a row is out, starting again would repeat it. */
async function* readRange(
  client: MarketingCloudClient,
  selection: Selection,
  start: number | undefined,
  end: number | undefined,
  deadline: number,
): AsyncGenerator<RowPage> {
  const { fields, dateField, passes } = selection;
  const columns = fields.map(({ name }) => name);
  const query = selection.query(start, end);
  let cursor: string | undefined;
  let throttled = 0;
  for (let isOver = false; !isOver; ) {
    const answer = await attempt(() => client.retrievePage(query, cursor, deadline));
    if (!isFailed(answer)) {
      [cursor, throttled, isOver] = [answer.next, 0, !answer.next];
      yield {
        columns,
        rows: answer.rows.filter(passes).map((row) => fields.map((field) => cellOf(row, field))),
      };
    } else if (answer.failure.code === 'THROTTLED' && ++throttled < MOST_THROTTLED_TRIES) {
      await sleep(backoffMs(FIRST_WAIT_MS, throttled));
    } else {
      const [low, high] = [start ?? 0, end ?? Date.now()];
      if (answer.failure.code !== 'TIMEOUT' || cursor || !dateField || high - low <= SHORTEST_WINDOW_MS)
        throw new FailureError(answer.failure);
      const middle = Math.floor((low + high) / 2);
      yield* readRange(client, selection, start, middle, deadline);
      return yield* readRange(client, selection, middle, end, deadline);
    }
  }
}
