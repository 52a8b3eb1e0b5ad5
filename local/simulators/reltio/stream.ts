import { randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { deltaJson } from './delta-json.ts';
import { changesOv, type Difference, touchesOv } from './differences.ts';
import { type Entity, objectUri } from './entity.ts';
import { EntityRenderer } from './entity-json.ts';
import type { Golden } from './golden.ts';
import { lastSegment } from './schema.ts';
import { Streaming, type Switches } from './settings.ts';
import { viewOf } from './view.ts';

export const tenantId = 'ExampleTenant01';

/** The body and the message attributes of one SQS message. */
export interface ReltioMessage {
  readonly body: string;
  readonly attributes: Record<string, string>;
}

export type Removal = 'deleted' | 'erased' | 'merged' | 'unannounced';

const eventTypes = {
  created: ['ENTITY_CREATED', 'RELATIONSHIP_CREATED'],
  changed: ['ENTITY_CHANGED', 'RELATIONSHIP_CHANGED'],
  deleted: ['ENTITY_REMOVED', 'RELATIONSHIP_REMOVED'],
  erased: ['ENTITY_REMOVED_GDPR', 'RELATIONSHIP_REMOVED_GDPR'],
  merged: ['ENTITY_LOST_MERGE', 'RELATION_LOST_MERGE'],
} as const;

const keptOnRemoval = {
  everything: undefined,
  crosswalks: ['uri', 'type', 'crosswalks'],
  nothing: ['uri', 'type'],
};

/** Turns changes into the messages that the tenant's streaming settings ask for. */
export class EventStream {
  readonly settings = new Streaming();
  readonly #switches: Switches;
  readonly #emit: (message: ReltioMessage) => void;

  constructor(switches: Switches, emit: (message: ReltioMessage) => void) {
    this.#switches = switches;
    this.#emit = emit;
  }

  created(golden: Golden): void {
    const type = eventType('created', golden);
    if (!this.#isWanted(type)) return;
    const object = this.#object(golden);
    const delta = this.#switches.creationHasDelta ? `[{"type":"${type}","newValue":${object}}]` : undefined;
    this.#send(type, golden.entity, this.#crudBody(type, golden.entity, object, delta));
  }

  changed(golden: Golden, differences: readonly Difference[], isOfReference = false): void {
    const type = eventType('changed', golden);
    if (!this.#isWanted(type)) return;
    const { ovOnly, payloadType } = this.settings;
    // Reltio does not compute what a change to a reference's relation does to the OV.
    const ovChanged = isOfReference || differences.some(changesOv);
    if (ovOnly && payloadType === 'DELTAS' && !ovChanged) return;
    const delta = deltaJson(ovOnly ? differences.filter(touchesOv) : differences, this.#switches);
    const object = payloadType === 'DELTAS' ? '' : this.#object(golden);
    const body = this.#crudBody(type, golden.entity, object, delta && JSON.stringify(delta), ovChanged);
    this.#send(type, golden.entity, body, ovChanged);
  }

  removed(removal: Removal, golden: Golden): void {
    if (removal === 'unannounced') return;
    const type = eventType(removal, golden);
    if (!this.#isWanted(type)) return;
    const { erasedKeeps, removedKeeps } = this.#switches;
    const object = this.#object(golden, keptOnRemoval[removal === 'erased' ? erasedKeeps : removedKeeps]);
    this.#send(type, golden.entity, this.#crudBody(type, golden.entity, object, undefined));
  }

  merged(winner: Entity, loser: Entity): void {
    if (!this.#isWanted(winner.ends ? 'RELATIONSHIP_MERGED' : 'ENTITIES_MERGED')) return;
    const { mergeEventType, mergeHeaderNames } = this.#switches;
    const type = winner.ends ? 'RELATIONSHIP_MERGED' : mergeEventType;
    const body = JSON.stringify({ type, uris: [winner, loser].map(objectUri) });
    this.#send(type, mergeHeaderNames === 'winner' ? winner : loser, body);
  }

  split(remaining: Golden, detached: Golden): void {
    const type = 'ENTITIES_SPLITTED';
    if (!this.#isWanted(type)) return;
    const uris = [remaining, detached].map(({ entity }) => `entities/${entity.id}`);
    if (this.#switches.splitUrisOrder === 'detached-first') uris.reverse();
    for (const golden of [remaining, detached]) {
      const body = this.#crudBody(type, golden.entity, this.#object(golden), undefined);
      this.#send(type, golden.entity, `{"uris":${JSON.stringify(uris)},${body.slice(1)}`);
    }
  }

  #isWanted(type: string): boolean {
    return this.settings.enabled && (this.settings.typeFilter?.includes(type) ?? true);
  }

  #object(golden: Golden, kept?: readonly string[]): string {
    const { ovOnly } = this.settings;
    const filteringFields = this.settings[golden.entity.ends ? 'relationFilteringFields' : 'filteringFields'];
    const fields = kept?.filter((field) => filteringFields?.includes(field) ?? true) ?? filteringFields;
    const view = viewOf(fields, ovOnly ? ['sendHidden', 'ovOnly'] : ['sendHidden']);
    return new EntityRenderer(golden, view, this.#switches).text();
  }

  /** Joined as text, so that the object is serialized once even where it stands twice. */
  #crudBody(
    type: string,
    entity: Entity,
    object: string,
    delta: string | undefined,
    ovChanged?: boolean,
  ): string {
    const { payloadType, analyzeOvChanges } = this.settings;
    const members = [`"type":"${type}"`];
    if (payloadType !== 'DELTAS') members.push(`"object":${object}`);
    if (payloadType !== 'DELTAS' && analyzeOvChanges && ovChanged !== undefined)
      members.push(`"ovChanged":${ovChanged}`);
    if (payloadType !== 'SNAPSHOT') {
      const subject = JSON.stringify({ ovChanged: ovChanged ?? false, ...this.#subject(entity) });
      const list = delta === undefined ? '' : `,"delta":${delta}`;
      members.push(`"uri":${JSON.stringify(objectUri(entity))}`);
      members.push(`"deltas":${subject.slice(0, -1)}${list}}`);
    }
    return `{${members.join()}}`;
  }

  /** What `deltas` says about the object itself. */
  #subject({ type, ends }: Entity): object {
    const { oldDeltas } = this.#switches;
    if (ends === undefined) return oldDeltas ? {} : { entityType: type.name };
    const { start, end } = ends;
    const uris = { startObjectUri: `entities/${start.id}`, endObjectUri: `entities/${end.id}` };
    if (oldDeltas) return uris;
    const types = { startObjectType: lastSegment(start.typeUri), endObjectType: lastSegment(end.typeUri) };
    return { relationType: type.name, ...uris, ...types };
  }

  #send(type: string, entity: Entity, payload: string, ovChanged?: boolean): void {
    const { skipPayload, maxMessageBytes, largeObjectsSupport, objectVersionHeader, snsEnvelope } =
      this.settings;
    const sourceObjectUri = objectUri(entity);
    let body = this.#encode(skipPayload ? JSON.stringify({ type, ovChanged }) : payload);
    if (Buffer.byteLength(body) > maxMessageBytes) {
      if (!largeObjectsSupport) return;
      const uri = this.#switches.stubHasUri ? sourceObjectUri : undefined;
      // The stub says `ovChanged: false` whatever changed, as the documented one does.
      body = this.#encode(JSON.stringify({ type, uri, ovChanged: false, exceededQueueSizeLimit: true }));
    }
    const attributes: Record<string, string> = { tenantId, eventType: type, sourceObjectUri };
    if (objectVersionHeader) attributes.objectVersion = `${entity.version}`;
    this.#emit(snsEnvelope ? notification({ body, attributes }, entity.writtenAt) : { body, attributes });
  }

  #encode(json: string): string {
    return this.settings.format === 'JSON' ? json : gzipSync(json).toString('base64');
  }
}

function eventType(happening: keyof typeof eventTypes, { entity }: Golden): string {
  return eventTypes[happening][entity.ends ? 1 : 0];
}

function notification({ body, attributes }: ReltioMessage, time: number): ReltioMessage {
  const typed = Object.entries(attributes).map(([name, Value]) => [name, { Type: 'String', Value }]);
  const envelope = {
    Type: 'Notification',
    MessageId: randomUUID(),
    TopicArn: 'arn:aws:sns:us-east-1:111122223333:reltio-events',
    Message: body,
    Timestamp: new Date(time).toISOString(),
    MessageAttributes: Object.fromEntries(typed),
  };
  return { body: JSON.stringify(envelope), attributes: {} };
}
