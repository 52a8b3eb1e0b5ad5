import type { VendorServer } from './server.ts';

/** What local mode needs of any simulated vendor. Each adds its own controls. */
export interface Simulator {
  /** Where an ordinary client calls: Reltio's tenant URL, say, or Salesforce's instance URL. */
  readonly url: string;
  /** Acts as an ordinary user, not the service user, and never expires. */
  readonly token: string;
  /** Connection settings that point a client here, such as `loginUrl`. */
  readonly settings: Readonly<Record<string, string>>;
  /** The JSON that the connection's secret must hold. */
  readonly secret: Readonly<Record<string, string>>;
  readonly server: Pick<VendorServer, 'close' | 'latency'>;
  /** Calls so far, as the vendor counts them. */
  readonly calls: number;
}
