import { type VendorResponse, VendorServer } from '../server.ts';
import type { Simulator } from '../simulator.ts';
import { Account, type AccountOptions } from './account.ts';
import { missing, UnitControls } from './controls.ts';
import type { ListDefinition } from './lists.ts';
import { Logins } from './logins.ts';
import { FAULTS, type FaultName } from './refusals.ts';
import { SOAP_PATH, SoapApi } from './soap-api.ts';
import type { TableDefinition } from './table.ts';
import { Traffic } from './traffic.ts';

export interface MarketingCloudOptions extends AccountOptions {
  /** The parent unit's data extensions. */
  readonly tables?: readonly TableDefinition[];
  /** The parent unit's lists, besides All Subscribers. */
  readonly lists?: readonly ListDefinition[];
}

/** A Marketing Cloud Engagement account behind its APIs. The controls that it inherits act on the parent unit. */
export class MarketingCloudSimulator extends UnitControls implements Simulator {
  readonly server: VendorServer;
  readonly logins: Logins;
  readonly traffic: Traffic;
  readonly switches: Account['switches'];
  readonly log: Account['log'];
  readonly resubscribed: Account['resubscribed'];
  /** The profile attributes. A test may add or remove one. */
  readonly attributes: Account['attributes'];
  readonly barredAddresses: Account['barredAddresses'];

  readonly #account: Account;
  readonly #api: SoapApi;

  constructor(account: Account) {
    super(account.parent);
    this.#account = account;
    this.switches = account.switches;
    this.log = account.log;
    this.resubscribed = account.resubscribed;
    this.attributes = account.attributes;
    this.barredAddresses = account.barredAddresses;
    this.logins = new Logins(account);
    this.traffic = new Traffic(account);
    this.#api = new SoapApi(account, this.logins, this.traffic);
    this.server = new VendorServer((request) => this.#api.serve(request, this.server.latency));
  }

  /** The SOAP endpoint. */
  get url(): string {
    return this.server.origin + SOAP_PATH;
  }

  get token(): string {
    return this.logins.ordinaryToken;
  }

  get settings() {
    return { authUrl: this.server.origin };
  }

  get secret() {
    return this.logins.secret;
  }

  /** SOAP calls, refused ones included. Each page of a Retrieve is one. */
  get calls(): number {
    return this.#api.calls;
  }

  get callsByAction() {
    return { ...this.#api.callsByAction };
  }

  /** The controls of a business unit, by its MID. */
  unit(accountId: number): UnitControls {
    return new UnitControls(this.#account.unit(accountId) ?? missing('business unit', accountId));
  }

  failNext(name: FaultName, calls = 1): void {
    for (let call = 0; call < calls; call++) this.traffic.comingFaults.push(name);
  }

  /** A fault as the service sends it, for `server.intercept`. */
  fault(name: FaultName): VendorResponse {
    return this.#api.fault(FAULTS[name], this.server.origin);
  }
}

export async function startMarketingCloud(
  options: MarketingCloudOptions = {},
): Promise<MarketingCloudSimulator> {
  const simulator = new MarketingCloudSimulator(new Account(options));
  for (const table of options.tables ?? []) simulator.addTable(table);
  for (const list of options.lists ?? []) simulator.addList(list);
  await simulator.server.listen();
  return simulator;
}
