import { randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { deltaJson } from './delta-json.ts';
import { changesOv, type Difference, touchesOv } from './differences.ts';
import type { Entity } from './entity.ts';
import { EntityRenderer } from './entity-json.ts';
import type { Golden } from './golden.ts';
import { Streaming, type Switches } from './settings.ts';
import { viewOf } from './view.ts';

export const tenantId = 'ExampleTenant01';

/** The body and the message attributes of one SQS message. */
export interface ReltioMessage {
  readonly body: string;
  readonly attributes: Record<string, string>;
}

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
    const type = 'ENTITY_CREATED';
    if (!this.#isWanted(type)) return;
    const object = this.#object(golden);
    const delta = this.#switches.creationHasDelta ? `[{"type":"${type}","newValue":${object}}]` : undefined;
    this.#send(type, golden.entity, this.#crudBody(type, golden.entity, object, delta));
  }

  changed(golden: Golden, differences: readonly Difference[]): void {
    const type = 'ENTITY_CHANGED';
    if (!this.#isWanted(type)) return;
    const { ovOnly, payloadType } = this.settings;
    const ovChanged = differences.some(changesOv);
    if (ovOnly && payloadType === 'DELTAS' && !ovChanged) return;
    const delta = deltaJson(ovOnly ? differences.filter(touchesOv) : differences, this.#switches);
    const object = payloadType === 'DELTAS' ? '' : this.#object(golden);
    const body = this.#crudBody(type, golden.entity, object, delta && JSON.stringify(delta), ovChanged);
    this.#send(type, golden.entity, body, ovChanged);
  }

  removed(type: 'ENTITY_REMOVED' | 'ENTITY_LOST_MERGE', golden: Golden): void {
    if (!this.#isWanted(type)) return;
    const object = this.#object(golden, keptOnRemoval[this.#switches.removedKeeps]);
    this.#send(type, golden.entity, this.#crudBody(type, golden.entity, object, undefined));
  }

  merged(winner: Entity, loser: Entity): void {
    if (!this.#isWanted('ENTITIES_MERGED')) return;
    const { mergeEventType: type, mergeHeaderNames } = this.#switches;
    const body = JSON.stringify({ type, uris: [`entities/${winner.id}`, `entities/${loser.id}`] });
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
    const { filteringFields, ovOnly } = this.settings;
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
      const typeName = this.#switches.oldDeltas ? '' : `,"entityType":${JSON.stringify(entity.type.name)}`;
      const list = delta === undefined ? '' : `,"delta":${delta}`;
      members.push(`"uri":${JSON.stringify(`entities/${entity.id}`)}`);
      members.push(`"deltas":{"ovChanged":${ovChanged ?? false}${typeName}${list}}`);
    }
    return `{${members.join()}}`;
  }

  #send(type: string, entity: Entity, payload: string, ovChanged?: boolean): void {
    const { skipPayload, maxMessageBytes, largeObjectsSupport, objectVersionHeader, snsEnvelope } =
      this.settings;
    const sourceObjectUri = `entities/${entity.id}`;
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
