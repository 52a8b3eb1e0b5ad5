import type { Catalog } from '../engine/catalog.ts';
import type { Claim } from '../files/claim.ts';
import { claimOf } from './files/claim.ts';

/** Everything that reads files from the connection's bucket. A file goes to each claim that its name fits. */
export function claimsOf(catalog: Catalog, connection: string): Claim[] {
  return catalog.syncsAt('from', connection).map(claimOf);
}
