import type { VendorServer } from './server.ts';

/** What local mode needs of any simulated vendor. Each adds its own controls. */
export interface Simulator {
  /** Reltio's tenant URL, or Salesforce's instance URL. */
  readonly url: string;
  /** Acts as an ordinary user, not the service user, and never expires. */
  readonly token: string;
  /** Connection settings that point a client here, such as `loginUrl`. */
  readonly settings: Readonly<Record<string, string>>;
  /** The JSON that the connection's secret must hold. */
  readonly secret: Readonly<Record<string, string>>;
  readonly server: VendorServer;
  /** Calls so far, as the vendor counts them. */
  readonly calls: number;
}
