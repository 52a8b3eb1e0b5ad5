import type { Services } from '../engine/services.ts';
import type { Stores } from '../engine/stores.ts';
import type { Bucket } from './bucket.ts';
import type { Claim } from './claim.ts';
import type { Staging } from './staging.ts';
import type { PgpSecret } from './unwrap.ts';

/** What one turn at a claim's files works with. */
export interface TurnSetting extends Pick<Services, 'catalog' | 'table' | 'dispatcher' | 'telemetry'> {
  readonly claim: Claim;
  readonly bucket: Bucket;
  readonly staging: Staging;
  readonly secret: PgpSecret;
  readonly backlog: Stores['backlog'];
  /** How much of a file and its snapshot is worked on at once. */
  readonly partBytes: number;
  readonly hops: number;
  /** When the function times out. */
  readonly endsAt: number;
}
