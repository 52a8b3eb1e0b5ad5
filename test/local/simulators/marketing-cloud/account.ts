import { onTestFinished } from 'vitest';
import { Clock } from '../../../../local/clock.ts';
import { startMarketingCloud } from '../../../../local/simulators/marketing-cloud/simulator.ts';
import { parseXml, textElement, XSI } from '../../../../local/simulators/xml.ts';

export const CHILD = 7_000_002;
export const NEWS = 77;

const OPTIONS = {
  childAccountIds: [CHILD],
  attributes: [
    { name: 'First Name', maxLength: 10 },
    { name: 'Joined', type: 'date' },
  ],
  lists: [{ name: 'News', id: NEWS }],
  tables: [
    {
      name: 'Guests',
      customerKey: 'guests-key',
      sendable: { field: 'Id', subscriberField: 'Subscriber Key' },
      fields: [
        { name: 'Id', primaryKey: true },
        { name: 'Note', maxLength: 20 },
        { name: 'Born', type: 'Date' },
        { name: 'Spend', type: 'Decimal', maxLength: 5, scale: 2 },
        { name: 'Visits', type: 'Number' },
        { name: 'Vip', type: 'Boolean' },
      ],
    },
    { name: 'Log', fields: [{ name: 'Line' }] },
  ],
};

/** Elements in the order of the keys. An array repeats its element, and `$` is the xsi:type. */
function xml(content) {
  const element = (name, value) => {
    if (typeof value !== 'object') return textElement(name, value);
    const { $, ...children } = value;
    return `<${name}${$ ? ` xsi:type="${$}"` : ''}>${xml(children)}</${name}>`;
  };
  return Object.entries(content)
    .flatMap(([name, value]) => [value ?? []].flat().map((one) => element(name, one)))
    .join('');
}

const REPEATED = [
  'Results',
  'Attributes',
  'Property',
  'PartnerProperties',
  'ValueError',
  'KeyError',
  'ExtendedProperty',
];

function plain({ children, text }) {
  if (children.length === 0) return text;
  const groups = Object.entries(
    Object.groupBy(
      children.filter(({ isNil }) => !isNil),
      ({ name }) => name,
    ),
  );
  return Object.fromEntries(
    groups.map(([name, group]) => [
      name,
      group.length > 1 || REPEATED.includes(name) ? group.map(plain) : plain(group[0]),
    ]),
  );
}

export const pairs = (values) =>
  Object.entries(values).map(([Name, Value]) =>
    Value === null ? { $: 'NullAPIProperty', Name } : { Name, Value },
  );

export const row = (values, Name = 'Guests') => ({
  $: 'DataExtensionObject',
  Properties: { Property: pairs(values) },
  Name,
});

export const person = (key, rest = {}, EmailAddress = `${key}@example.com`) => {
  const { Attributes, ...last } = rest;
  return { $: 'Subscriber', EmailAddress, Attributes, SubscriberKey: key, ...last };
};

export const where = (Property, SimpleOperator, ...values) => ({
  $: 'SimpleFilterPart',
  Property,
  SimpleOperator,
  [Property.endsWith('Date') ? 'DateValue' : 'Value']: values,
});

export const both = (LeftOperand, LogicalOperator, RightOperand) => ({
  $: 'ComplexFilterPart',
  LeftOperand,
  LogicalOperator,
  RightOperand,
});

export const codesOf = ({ Results }) => Results.map(({ ErrorCode }) => Number(ErrorCode ?? 0));

const MESSAGES = {
  Retrieve: 'RetrieveRequestMsg',
  Describe: 'DefinitionRequestMsg',
  Execute: 'ExecuteRequestMsg',
};

/** A simulator that lasts for one test, and a plain SOAP client logged in as its integration. */
export async function openAccount(options = {}) {
  const clock = new Clock();
  const cloud = await startMarketingCloud({ clock, ...OPTIONS, ...options });
  onTestFinished(() => cloud.server.close());

  async function grant(fields = {}) {
    const { clientId, clientSecret } = cloud.secret;
    const response = await fetch(`${cloud.settings.authUrl}/v2/token`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({
        grant_type: 'client_credentials',
        client_id: clientId,
        client_secret: clientSecret,
        ...fields,
      }),
    });
    return { status: response.status, ...(await response.json()) };
  }
  const session = { header: '' };
  async function login(fields) {
    session.header = xml({ fueloauth: (await grant(fields)).access_token });
  }
  await login();

  async function send(action, content) {
    const name = MESSAGES[action] ?? `${action}Request`;
    const message = `<${name} xmlns="http://exacttarget.com/wsdl/partnerAPI">${xml(content)}</${name}>`;
    const response = await fetch(cloud.url, {
      method: 'POST',
      headers: { 'content-type': 'text/xml; charset=utf-8', soapaction: `"${action}"` },
      body: `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" xmlns:xsi="${XSI}"><s:Header>${session.header}</s:Header><s:Body>${message}</s:Body></s:Envelope>`,
    });
    const text = await response.text();
    const body = text.startsWith('<') ? plain(parseXml(text).children[1].children[0]) : { text };
    return { status: response.status, Results: [], ...body };
  }
  const write = (verb, ...Objects) => send(verb, { Options: {}, Objects });
  const upsert = (...Objects) =>
    send('Update', {
      Options: { SaveOptions: { SaveOption: { PropertyName: '*', SaveAction: 'UpdateAdd' } } },
      Objects,
    });
  const retrieve = (ObjectType, Properties, Filter, rest = {}) =>
    send('Retrieve', { RetrieveRequest: { ObjectType, Properties, Filter, ...rest } });
  const column = async (type, name, filter) =>
    (await retrieve(type, name, filter)).Results.map((one) => one[name] ?? one.Properties.Property[0].Value);
  return { cloud, clock, session, grant, login, send, write, upsert, retrieve, column };
}
