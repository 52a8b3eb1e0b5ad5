/** Logs and metrics. What goes in here is names, keys, codes and numbers: never a value or a vendor's words. */
export interface Telemetry {
  info(message: string, facts: Readonly<Record<string, unknown>>): void;
  warn(message: string, facts: Readonly<Record<string, unknown>>): void;
  count(metric: string, amount: number): void;
}
