import { createClientAsync } from 'soap';

// The bare library: it pages through the events and counts them. It converts nothing and writes no file.

const [wsdl = '', endpoint, token, expected, ...properties] = process.argv.slice(2);
const client = await createClientAsync(wsdl, {}, endpoint);
client.addSoapHeader(`<fueloauth xmlns="http://exacttarget.com">${token}</fueloauth>`);

let count = 0;
let cursor: string | undefined;
do {
  const [page] = await client.RetrieveAsync({
    RetrieveRequest: {
      ObjectType: 'ClickEvent',
      Properties: properties,
      ...(cursor && { ContinueRequest: cursor }),
    },
  });
  count += page.Results.length;
  cursor = page.OverallStatus === 'MoreDataAvailable' ? page.RequestID : undefined;
} while (cursor);
if (count !== Number(expected)) throw new Error(`It read ${count} of ${expected} events.`);
