import { randomUUID } from 'node:crypto';
import type { XmlElement } from '../xml.ts';
import { type Call, type Operation, unitToActIn } from './call.ts';
import { childOf, childrenOf, textElements, textOf } from './elements.ts';
import type { Answer } from './envelope.ts';
import { ObjectRefusal } from './refusals.ts';
import type { Switches } from './switches.ts';
import { writeList } from './write-list.ts';
import { overallStatus, resultXml, type Success, type Verb } from './write-results.ts';
import { writeSubscriber } from './write-subscriber.ts';
import { writeRow, writeTable } from './write-tables.ts';

function writable(
  save: typeof writeRow,
  area: string,
  [create, update, remove]: readonly [string, string, string],
) {
  return { save, scope: `${area}_write`, messages: { create, update, delete: remove } };
}

const WRITABLE = new Map([
  [
    'Subscriber',
    writable(writeSubscriber, 'list_and_subscribers', [
      'Created Subscriber.',
      'Updated Subscriber.',
      'Subscriber deleted',
    ]),
  ],
  ['List', writable(writeList, 'list_and_subscribers', ['Created List.', 'Updated List.', 'List deleted'])],
  [
    'DataExtension',
    writable(writeTable, 'data_extensions', [
      'Data Extension created.',
      'Data Extension updated.',
      'Data Extension deleted.',
    ]),
  ],
  [
    'DataExtensionObject',
    writable(writeRow, 'data_extensions', [
      'Created DataExtensionObject',
      'Updated DataExtensionObject',
      'Deleted DataExtensionObject',
    ]),
  ],
]);

const PLAIN_OPERATIONS = { Create: 'create', Update: 'update', Delete: 'delete' } as const;

function operationOf(
  verb: Verb,
  type: string,
  options: XmlElement | undefined,
  switches: Switches,
): Operation {
  const option = childrenOf(childOf(options, 'SaveOptions'), 'SaveOption').find((one) =>
    ['*', type].includes(textOf(one, 'PropertyName') ?? ''),
  );
  const action = textOf(option, 'SaveAction') ?? 'Default';
  if (verb === 'Delete' || action === 'Default' || action === (verb === 'Create' ? 'AddOnly' : 'UpdateOnly'))
    return PLAIN_OPERATIONS[verb];
  const canUpsert =
    verb === 'Create'
      ? type !== 'DataExtensionObject' || switches.createUpsertsRows
      : type !== 'Subscriber' || switches.updateUpsertsSubscribers;
  if (action === 'UpdateAdd' && canUpsert) return 'upsert';
  throw new ObjectRefusal(verb === 'Create' ? 68000 : 68001, `${action} does not fit ${verb} of a ${type}`);
}

function writeObject(call: Call, verb: Verb, object: XmlElement, options: XmlElement | undefined): Success {
  const { account, user } = call;
  if (!object.type) throw new ObjectRefusal(8, "Requested value 'APIObject' was not found.");
  const type = object.type.name;
  const handler = WRITABLE.get(type);
  if (!handler) throw new ObjectRefusal(5, `Cannot perform ${verb} on objects of type ${type}`);
  const unit = unitToActIn(call, childOf(object, 'Client') ?? childOf(options, 'Client'), handler.scope);
  const saved = handler.save(call, unit, operationOf(verb, type, options, account.switches), object);
  const { operation, key, fields } = saved;
  account.log.push({ operation, object: saved.object, key, fields, accountId: unit.id, user });
  const message =
    handler.messages[account.switches.upsertMessageFollowsVerb ? PLAIN_OPERATIONS[verb] : operation];
  return { ...saved, message };
}

export function orRefusal<Result>(step: () => Result): Result | ObjectRefusal {
  try {
    return step();
  } catch (error) {
    if (error instanceof ObjectRefusal) return error;
    throw error;
  }
}

/** The gateway gave up waiting for a write that went on to its end. */
export class GatewayTimeout extends Error {}

/** Create, Update and Delete: objects are saved one by one, in order. */
export function write(call: Call, verb: Verb, request: XmlElement): Answer {
  const { switches } = call.account;
  const objects = childrenOf(request, 'Objects');
  const options = childOf(request, 'Options');
  const timeout = objects.length > switches.mostObjectsInTime ? switches.timeoutLooksLike : undefined;
  const outcomeOf = (object: XmlElement) => {
    if (timeout === 'error-results') return new ObjectRefusal(71000, 'The batch timed out');
    if (timeout === 'ok-results') return { message: 'OK' };
    return orRefusal(() => writeObject(call, verb, object, options));
  };
  let results = '';
  let successes = 0;
  const reached = timeout === 'half-results' ? objects.slice(0, objects.length >> 1) : objects;
  for (const [ordinal, object] of reached.entries()) {
    const outcome = outcomeOf(object);
    if (!(outcome instanceof ObjectRefusal)) successes++;
    results += resultXml(verb, object, ordinal, outcome, switches);
  }
  if (timeout === 'gateway') throw new GatewayTimeout();
  const status = timeout ? 'Error' : overallStatus(successes, objects.length, switches);
  return {
    xml: results + textElements({ RequestID: randomUUID(), OverallStatus: status }),
    records: objects.length,
  };
}
