import { randomUUID } from 'node:crypto';
import type { XmlElement } from '../xml.ts';
import type { BusinessUnit } from './account.ts';
import { type Call, unitToActIn } from './call.ts';
import { childOf, childrenOf, pairsOf, textElements, textOf, wrap } from './elements.ts';
import type { Answer } from './envelope.ts';
import { ObjectRefusal } from './refusals.ts';
import type { Subscriber } from './subscribers.ts';
import { orRefusal } from './write.ts';
import { overallStatus } from './write-results.ts';

type Parameters = Readonly<Record<string, string | null>>;

function identify({ account, subscribers }: BusinessUnit, parameters: Parameters): Subscriber {
  const { SubscriberID: id, SubscriberKey: key, EmailAddress: address } = parameters;
  if (Object.keys(parameters).length === 0) throw new ObjectRefusal(402, 'No parameters were given');
  if (!id && !key && !address) throw new ObjectRefusal(403, 'No subscriber was named');
  if (!id && !key && account.hasSubscriberKeys)
    throw new ObjectRefusal(404, 'An address alone is not enough');
  const subscriber = id ? subscribers.byId.get(Number(id)) : subscribers.withKey(key || address || '');
  if (!subscriber) throw new ObjectRefusal(account.switches.missingSubscriberCode, 'SubscriberNotFound');
  if (key && subscribers.withKey(key) !== subscriber)
    throw new ObjectRefusal(405, 'The id and the key disagree');
  if (address && !subscribers.withAddress(address).includes(subscriber))
    throw new ObjectRefusal(id ? 406 : 407, 'The address belongs to someone else');
  return subscriber;
}

/** The person's latest email that fits the JobID, ListID and BatchID given. */
function findJob(
  { tracking, lists }: BusinessUnit,
  { key }: Subscriber,
  { JobID, ListID, BatchID }: Parameters,
) {
  const fits = (wanted: string | null | undefined, value: unknown) => !wanted || wanted === String(value);
  const job = tracking.sentByKey
    .get(key)
    .sort((one, other) => other.at - one.at)
    .map(({ values }) => ({
      SendID: values.SendID,
      BatchID: values.BatchID,
      listId: values.ListID ?? lists.allSubscribers.id,
    }))
    .find((one) => fits(JobID, one.SendID) && fits(ListID, one.listId) && fits(BatchID, one.BatchID));
  const list = lists.byId.get(Number(job?.listId));
  if (!job || !list || list.classification === 'SuppressionList')
    throw new ObjectRefusal(400, 'The subscriber was not in that job');
  return { list, SendID: job.SendID, BatchID: job.BatchID };
}

function logUnsubEvent(call: Call, request: XmlElement): undefined {
  if (textOf(request, 'Name') !== 'LogUnsubEvent')
    throw new ObjectRefusal(2, 'Unable to find a handler for the method');
  const unit = unitToActIn(call, childOf(request, 'Client'), 'list_and_subscribers_write');
  const parameters = Object.fromEntries(pairsOf(request, 'Parameters'));
  const subscriber = identify(unit, parameters);
  const job = parameters.JobID || parameters.ListID ? findJob(unit, subscriber, parameters) : undefined;
  const list = job?.list ?? unit.lists.allSubscribers;
  const isMaster = list === unit.lists.allSubscribers;
  if (unit.subscribers.membership(subscriber, list)?.status === 'Unsubscribed')
    throw new ObjectRefusal(isMaster ? 12012 : 401, 'The subscriber is already unsubscribed');
  const { account, user } = call;
  const { key } = subscriber;
  unit.subscribers.setStatus(subscriber, list, 'Unsubscribed', user);
  const fields = Object.keys(parameters);
  account.log.push({ operation: 'unsubscribe', object: 'Subscriber', key, fields, accountId: unit.id, user });
  if (!job) return;
  const { SendID, BatchID } = job;
  unit.tracking.addEvent('UnsubEvent', {
    SendID,
    BatchID,
    SubscriberKey: key,
    'List.ID': list.id,
    IsMasterUnsubscribed: isMaster,
  });
}

export function execute(call: Call, message: XmlElement): Answer {
  const { switches } = call.account;
  const refusals = childrenOf(message, 'Requests').map((request) =>
    orRefusal(() => logUnsubEvent(call, request)),
  );
  const results = refusals.map((refusal, ordinal) =>
    textElements({
      StatusCode: refusal ? 'Error' : 'OK',
      StatusMessage: refusal?.message ?? 'Event posted',
      OrdinalID: switches.executeResultsHaveOrdinals ? ordinal : undefined,
      ErrorCode: refusal?.code,
    }),
  );
  const status = overallStatus(refusals.filter((refusal) => !refusal).length, refusals.length, switches);
  const head = textElements({ OverallStatus: status, RequestID: randomUUID() });
  return { xml: head + results.map((result) => wrap('Results', result)).join(''), records: results.length };
}
