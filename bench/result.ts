/** One contender's run of one benchmark, as `--json` prints it with `leanEvents` added. */
export interface Result {
  readonly bench: string;
  readonly contender: string;
  /** Events, entities or imports: whatever the benchmark was given. */
  readonly records: number;
  readonly wallMs: number;
  /** The sum over the handlers' processes, start-up included. */
  readonly cpuMs: number;
  /** That of the simulators and local AWS, which share the cores with the handlers. */
  readonly runnerCpuMs?: number;
  /** The largest peak RSS of a handler's process. */
  readonly peakMb?: number;
  readonly calls: {
    readonly reltio: number;
    readonly salesforce: number;
    readonly data360?: number;
    readonly marketingCloud?: number;
  };
  /** Those of the target's calls that wrote. */
  readonly writeCalls?: number;
  readonly failed?: number;
  /** Records, in the target. */
  readonly written?: number;
  readonly awsCalls?: Readonly<Record<string, number>>;
  readonly functions?: Readonly<Record<string, { invocations: number; cpuMs: number; peakMb: number }>>;
  /** What only this benchmark measures. */
  readonly figures?: Readonly<Record<string, number>>;
  /** Markdown, printed in place of a table. */
  readonly page?: string;
  readonly p50Ms?: number;
  readonly p95Ms?: number;
  readonly perSecond?: number;
}

export const NO_CALLS = { reltio: 0, salesforce: 0 };

/** By nearest rank. */
export function percentile(numbers: readonly number[], share: number): number {
  return numbers.toSorted((a, b) => a - b)[Math.ceil(share * numbers.length) - 1] ?? Number.NaN;
}
