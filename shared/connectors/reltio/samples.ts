import * as z from 'zod';
import { MalformedInput, type Sample, type SampleReader } from '../../engine/source.ts';
import { isObject } from './attributes.ts';
import { hasPassed, idOf, parseEntity } from './entity.ts';
import { routeEvent } from './event-filter.ts';
import { parseEvent, parseMessage, type ReltioEvent } from './events.ts';
import type { Model } from './model.ts';
import { SeenNames } from './seen-names.ts';
import type { ReltioConnection } from './settings.ts';
import type { Subscription } from './subscription.ts';
import { scopeBuilder } from './view.ts';

const DROPPED = {
  echo: "echo: the service user's own change",
  unmapped: 'unmapped: the change touches no attribute that the sync reads',
};

/** One of the `Messages` that `aws sqs receive-message` prints. */
const receivedSchema = z.object({
  Body: z.string(),
  MessageAttributes: z.record(z.string(), z.object({ StringValue: z.string().optional() })).default({}),
});

function parseReceived(json: unknown): ReltioEvent {
  const received = receivedSchema.safeParse(json).data;
  if (!received) throw new MalformedInput('It has a Body, but is not a message as SQS gives it.');
  const headers = Object.entries(received.MessageAttributes).map(([name, { StringValue }]) => [
    name,
    StringValue,
  ]);
  return parseMessage({ body: received.Body, attributes: Object.fromEntries(headers) });
}

/** A page of a scan holds its entities as `objects`. */
function itemsOf(document: unknown): readonly unknown[] {
  const list = isObject(document) ? (document.objects ?? document.Messages) : undefined;
  return Array.isArray(list) ? list : [document];
}

/** Reads entities and events, as Reltio's API and queue give them, the way the pipeline would. */
export function sampleReader(
  subscription: Subscription,
  settings: ReltioConnection,
  model: Model | undefined,
): SampleReader {
  const buildScope = scopeBuilder(subscription.sync.mapping.reads, model?.get(subscription.entityType)?.());
  const otherType = `other-type: the sync reads ${subscription.entityType}`;
  let seen: SeenNames | undefined;

  function fromEntity(json: unknown): Sample {
    const entity = parseEntity(json);
    const key = entity.id;
    if (entity.type !== subscription.typeUri) return { key, outcome: 'filtered', reason: otherType };
    if (!model) {
      seen ??= new SeenNames();
      seen.add(entity.attributes);
    }
    return { key, scope: buildScope(entity), ended: hasPassed(entity.endDate) };
  }

  function fromEvent(event: ReltioEvent): Sample {
    const key = event.keys[0] ?? null;
    const filtered = (reason: string): Sample => ({ key, outcome: 'filtered', reason });
    if (key === null) return filtered('ignored: no sync acts on this type of event');
    const [routed] = routeEvent(event, [subscription], settings);
    if (!routed) return filtered(otherType);
    if ('dropped' in routed) return filtered(DROPPED[routed.dropped]);
    if (routed.gone) return filtered('deleted: there is nothing to map, and onDelete applies');
    if (event.snapshot?.attributes) {
      return fromEntity({ uri: `entities/${key}`, type: subscription.typeUri, ...event.snapshot });
    }
    const reason =
      'The event holds no attributes. The pipeline would read the entity; preview the entity instead.';
    return { key, outcome: 'failed', reason };
  }

  function read(document: unknown): Sample {
    if (typeof document === 'string') return fromEvent(parseMessage({ body: document, attributes: {} }));
    if (!isObject(document)) throw new MalformedInput('It is neither an entity nor an event.');
    if ('Body' in document) return fromEvent(parseReceived(document));
    const isEvent = 'Message' in document || /^[A-Z_]+$/.test(String(document.type));
    // Answers to writes and to crosswalk searches wrap each entity as `object`.
    return isEvent ? fromEvent(parseEvent(document, {})) : fromEntity(document.object ?? document);
  }

  function readAlone(item: unknown): Sample {
    try {
      return read(item);
    } catch (error) {
      if (!(error instanceof MalformedInput)) throw error;
      return { key: (isObject(item) && idOf(item.uri)) || null, outcome: 'failed', reason: error.message };
    }
  }

  return {
    read: (document) => [document].flat().values().flatMap(itemsOf).map(readAlone),
    warnings: () => [...new Set(seen?.findUnseen(subscription.sync.mapping.reads))],
  };
}
