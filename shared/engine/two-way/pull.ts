import { allFinished, paired } from '../batches.ts';
import type { Catalog } from '../catalog.ts';
import { isFailed } from '../failure.ts';
import { rootOf } from '../hint.ts';
import { fail, type Job } from '../job.ts';
import { withLookedUp } from '../looking-up.ts';
import type { Mapped, Passage } from '../passage.ts';
import { plainRequest, refuseUnfit } from '../read.ts';
import { type Pulled, planPull } from './pull-plan.ts';
import { passToOwner, splitPullKey } from './routing.ts';

type Located = Pick<Pulled, 'job' | 'id' | 'owner' | 'reading'>;

/** Reads the records of a pull, and plans what the target is to be told. It stands in for read, map and look. */
export async function preparePulls(
  catalog: Catalog,
  passage: Passage,
  jobs: readonly Job[],
): Promise<Mapped[]> {
  const { sync, books } = passage;
  const located = await findOwners(passage, await readOwn(passage, jobs));
  const twin = catalog.syncs.get(sync.twin?.name ?? '');
  const ownersOf = ({ id, owner }: Located) =>
    [owner ?? [], books.mirrors.get(sync.name, id).formerOwners ?? []].flat();
  const owners = [...new Set(located.flatMap(ownersOf))];
  const family = twin ? [twin.name, ...twin.siblings] : [];
  const entries = await allFinished(family.map((name) => books.ledger.read(name, owners)));

  const mapped: Mapped[] = [];
  const refused: Job[] = [];
  for (const one of located) {
    const memo = entries
      .flatMap((ofSync) => ownersOf(one).map((owner) => ofSync.get(owner)?.memo ?? ''))
      .join('');
    const planned = planPull(passage, { ...one, twin, twinEntry: entries[0]?.get(one.owner ?? ''), memo });
    if (!isFailed(planned)) mapped.push({ job: one.job, passage, links: undefined, ...planned });
    else if (refused.push(one.job)) fail(one.job, planned.failure);
  }
  await refuseUnfit(passage, refused);
  return mapped;
}

/** A record whose mirror names another owner is not even read here. */
async function readOwn({ sync, reader, lookUp, books }: Passage, jobs: readonly Job[]): Promise<Located[]> {
  const named = jobs.map((job) => ({ job, ...splitPullKey(job.key) }));
  await books.mirrors.load(
    sync.name,
    named.map(({ id }) => id),
  );
  const own = named.flatMap(({ job, id, owner }) => {
    const known = books.mirrors.get(sync.name, id).owner ?? owner;
    if (job.task.touched) job.entry.doubt = true;
    // A bare id is stirred only by a record that refers to it, and awaits the answer.
    if (job.task.stir && owner === undefined) job.outbox.notify = true;
    if (!sync.twin || known === undefined || known === owner) return [{ job, id, owner: known }];
    passToOwner(job, known);
    return [];
  });
  const readings = await withLookedUp(lookUp, await reader.read(own.map(({ id }) => plainRequest(id))));
  return paired(own, readings).flatMap(([one, reading]) => {
    if (isFailed(reading)) fail(one.job, reading.failure);
    else if (reading.status === 'found' || reading.status === 'gone' || reading.status === 'merged')
      return [{ ...one, reading }];
    else one.job.verdict = { outcome: 'filtered', why: 'other-type' };
    return [];
  });
}

async function findOwners({ sync, destination }: Passage, all: readonly Located[]): Promise<Located[]> {
  // A person who clones a record copies its key too, so only the twin's own records are taken at their word.
  const claimOf = ({ reading }: Located) => {
    const edit = reading.status === 'found' ? reading.edit : undefined;
    return edit?.isCreatedByUs && edit.twinKey ? rootOf(edit.twinKey) : undefined;
  };
  const unclaimed = all.filter((one) => (one.owner ?? claimOf(one)) === undefined);
  const found = unclaimed.length > 0 ? await destination.find(unclaimed.map(({ id }) => id)) : undefined;
  return all.flatMap((one) => {
    const owner = one.owner ?? claimOf(one) ?? found?.get(one.id)?.[0];
    if (!sync.twin || owner === one.owner || owner === undefined) return [{ ...one, owner }];
    passToOwner(one.job, owner);
    return [];
  });
}
