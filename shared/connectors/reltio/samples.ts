import * as z from 'zod';
import { MalformedInput, type Sample, type SampleReader } from '../../engine/source.ts';
import { isObject, valuesAt } from './attributes.ts';
import { hasPassed, idOf, NOUNS, parseEntity } from './entity.ts';
import { routeEvent } from './event-filter.ts';
import { parseEvent, parseMessage, type ReltioEvent } from './events.ts';
import type { Model } from './model.ts';
import { SeenNames } from './seen-names.ts';
import type { ReltioConnection } from './settings.ts';
import type { Subscription } from './subscription.ts';
import { operational, scopeBuilder } from './view.ts';

const DROPPED: Readonly<Record<string, string>> = {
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

/** Reads entities, relations and events, as Reltio's API and queue give them, the way the pipeline would. */
export function sampleReader(
  subscription: Subscription,
  settings: ReltioConnection,
  model: Model | undefined,
): SampleReader {
  const { collection, typeUri, typeName, each } = subscription;
  const buildScope = scopeBuilder(subscription, model?.get(typeUri)?.());
  const otherType = `other-type: the sync reads ${typeName}`;
  let seen: SeenNames | undefined;

  function fromObject(json: unknown): Sample | Sample[] {
    const uri = isObject(json) ? (json.uri ?? json.URI) : undefined;
    const stranger = idOf(uri, collection === 'entities' ? 'relations' : 'entities');
    if (stranger) return { key: stranger, outcome: 'filtered', reason: otherType };
    const entity = parseEntity(json, collection);
    const key = entity.id;
    if (entity.type !== typeUri) return { key, outcome: 'filtered', reason: otherType };
    if (!model) {
      seen ??= new SeenNames();
      seen.add(entity.attributes);
    }
    const ended = hasPassed(entity.endDate);
    if (each.length === 0) return { key, scope: buildScope(entity), ended };
    const values = valuesAt(entity.attributes, each, operational);
    if (values.length === 0)
      return { key, outcome: 'filtered', reason: `no-values: ${each.join('.')} has no operational value` };
    return values.map((item, at) => ({ key: `${key}:${at + 1}`, scope: buildScope(entity, item), ended }));
  }

  function fromEvent(event: ReltioEvent): Sample | Sample[] {
    const key = event.keys[0] ?? null;
    const filtered = (reason: string): Sample => ({ key, outcome: 'filtered', reason });
    if (key === null) return filtered('ignored: no sync acts on this type of event');
    const [routed] = routeEvent(event, [subscription], settings);
    if (!routed) return filtered(otherType);
    if ('dropped' in routed) return filtered(DROPPED[routed.dropped] ?? routed.dropped);
    if (routed.gone) return filtered('deleted: there is nothing to map, and onDelete applies');
    if (event.snapshot?.attributes) {
      return fromObject({ uri: `${collection}/${key}`, type: typeUri, ...event.snapshot });
    }
    const noun = NOUNS[collection];
    const reason = `The event holds no attributes. The pipeline would read the ${noun}; preview the ${noun} instead.`;
    return { key, outcome: 'failed', reason };
  }

  function read(document: unknown): Sample | Sample[] {
    if (typeof document === 'string') return fromEvent(parseMessage({ body: document, attributes: {} }));
    if (!isObject(document)) throw new MalformedInput('It is neither an entity nor an event.');
    if ('Body' in document) return fromEvent(parseReceived(document));
    const isEvent = 'Message' in document || /^[A-Z_]+$/.test(String(document.type));
    // Answers to writes and to crosswalk searches wrap each entity as `object`.
    return isEvent ? fromEvent(parseEvent(document, {})) : fromObject(document.object ?? document);
  }

  function readAlone(item: unknown): Sample[] {
    try {
      return [read(item)].flat();
    } catch (error) {
      if (!(error instanceof MalformedInput)) throw error;
      const key = (isObject(item) && idOf(item.uri, collection)) || null;
      return [{ key, outcome: 'failed', reason: error.message }];
    }
  }

  return {
    read: (document) => [document].flat().values().flatMap(itemsOf).flatMap(readAlone),
    warnings: () => [...new Set(subscription.reads.flatMap((reads) => seen?.findUnseen(reads) ?? []))],
  };
}
