import { onTestFinished } from 'vitest';
import { startMarketingCloud } from '../../../local/simulators/marketing-cloud/simulator.ts';
import { MarketingCloudClient } from '../../../shared/connectors/marketing-cloud/client.ts';
import { marketingCloudConnection } from '../../../shared/connectors/marketing-cloud/settings.ts';

export const EMAIL = {
  type: 'marketing-cloud',
  authUrl: 'https://mc.example.com',
  secret: 'goldline/mc',
  delayBetweenRetries: 1,
};

const EITHER = [false, true];

/** The simulator's switches that bear on subscribing, with each way that they can be set. */
export const CONSENT_SWITCHES = {
  createdAsUnsubscribed: ['kept', 'ignored', 'refused'],
  omittedStatusReactivates: EITHER,
  listEntryWithoutStatusReactivates: EITHER,
  joiningListReactivatesMaster: EITHER,
  listEntryWithoutActionFails: EITHER,
  removingNonMemberFails: EITHER,
  savesDespiteListError: EITHER,
  masterUnsubscribeReachesLists: EITHER,
  repeatedUnsubscribeFails: EITHER,
  deleteForgetsOptOut: EITHER,
  updateUpsertsSubscribers: EITHER,
  unsubListIsRetrievable: EITHER,
};

export const soon = () => Date.now() + 600_000;

/** A simulated account and a client of it. `connect` gives other settings and secrets. */
export async function startAccount(options = {}) {
  const account = await startMarketingCloud(options);
  onTestFinished(() => account.server.close());
  function connect(more = {}, secret = () => account.secret) {
    const settings = marketingCloudConnection.parse({
      type: 'marketing-cloud',
      secret: 'goldline/mc',
      subscriberPrimaryKey: options.subscriberPrimaryKey,
      ...account.settings,
      ...more,
    });
    const secrets = async () => JSON.stringify(secret());
    return { settings, secrets, client: new MarketingCloudClient(settings, secrets) };
  }
  return { account, connect, ...connect() };
}

export const failureOf = (call) =>
  call.then(
    () => undefined,
    (error) => error.failure ?? error,
  );
