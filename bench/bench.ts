import type { Contender } from './contenders.ts';
import type { Result } from './result.ts';

export interface Settings {
  readonly seed: number;
  /** A factor on every size. */
  readonly scale: number;
  /** The tenant leaves `attributes` and `crosswalks` out of its events' snapshots. */
  readonly leanEvents?: boolean;
  /** A folder that `bundleHandlers` has filled. */
  readonly bundles: string;
  /** A folder for CPU profiles of the measured processes. */
  readonly profile?: string | undefined;
}

/** Runs one contender. It gives nothing for one that it does not apply to. */
export type Bench = (contender: Contender, settings: Settings) => Promise<Result[]>;

export function scaled(size: number, { scale }: Settings): number {
  return Math.ceil(size * scale);
}
