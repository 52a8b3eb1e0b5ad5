import { sum } from '../../shared/engine/sum.ts';
import { countedHolds } from '../../shared/operations/wording.ts';
import type { Status } from './api.ts';
import { number } from './format.ts';

/** One that has left the config keeps its counts, but nothing can be done about them. */
export function configuredSyncs({ syncs }: Status): [string, Status['syncs'][string]][] {
  return Object.entries(syncs).filter(([, { mode }]) => mode !== undefined);
}

/** The held records by sync and kind. Only a sync's first 2,000 are counted by kind. */
export function wavesOf(status: Status) {
  return configuredSyncs(status).flatMap(([sync, { holds, held }]) => {
    const total = held - status.heldFiles.filter((file) => file.sync === sync).length;
    const isCut = total > sum(holds.map(({ records }) => records));
    return holds.map((one) => ({
      ...one,
      sync,
      what: `${isCut ? 'At least ' : ''}${countedHolds(one.records, one.hold)}`,
      where: isCut ? `among ${number(total)} held in ${sync}` : `in ${sync}`,
    }));
  });
}
