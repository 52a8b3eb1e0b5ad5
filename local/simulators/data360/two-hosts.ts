import { type VendorRequest, type VendorResponse, VendorServer } from '../server.ts';

type Host = (request: VendorRequest) => Promise<VendorResponse>;

/** The core host, with the tenant host on a port of its own. Latency, faults and closing apply to both. */
export class TwoHosts extends VendorServer {
  readonly #tenantHost: VendorServer;

  constructor(core: Host, tenant: Host) {
    super(core);
    this.#tenantHost = new VendorServer(tenant);
    this.#tenantHost.intercept = (request) => {
      this.#tenantHost.latency = this.latency;
      return this.intercept?.(request);
    };
  }

  get tenantOrigin(): string {
    return this.#tenantHost.origin;
  }

  override async listen(): Promise<void> {
    await Promise.all([super.listen(), this.#tenantHost.listen()]);
  }

  override async close(): Promise<void> {
    await Promise.all([super.close(), this.#tenantHost.close()]);
  }

  override async landLateRequests(): Promise<void> {
    await super.landLateRequests();
    await this.#tenantHost.landLateRequests();
  }
}
