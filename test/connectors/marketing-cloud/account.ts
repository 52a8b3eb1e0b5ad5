import { onTestFinished } from 'vitest';
import { startMarketingCloud } from '../../../local/simulators/marketing-cloud/simulator.ts';
import { MarketingCloudClient } from '../../../shared/connectors/marketing-cloud/client.ts';
import { marketingCloudConnection } from '../../../shared/connectors/marketing-cloud/settings.ts';

export const soon = () => Date.now() + 60_000;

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
