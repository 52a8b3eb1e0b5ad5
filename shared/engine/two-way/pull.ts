import { allFinished, paired } from '../calls/batches.ts';
import { isFailed } from '../failure.ts';
import type { Edit } from '../source.ts';
import { rootOf } from '../stack/hint.ts';
import type { Examination } from '../turn/examine.ts';
import { fail, type Job } from '../turn/job.ts';
import { withLookedUp } from '../turn/looking-up.ts';
import type { Mapped, Passage } from '../turn/passage.ts';
import { plainRequest, refuseUnfit } from '../turn/read.ts';
import { digestOf, withReferents } from './mirror.ts';
import { planPull } from './pull-plan.ts';
import type { Located } from './pulled.ts';
import { passToOwner, splitPullKey } from './routing.ts';
import { discountSideEffects } from './side-effects.ts';

function editOf({ reading }: Located): Edit | undefined {
  return reading.status === 'found' ? reading.edit : undefined;
}

/** Reads the records of a pull, and plans what the target is to be told. It stands in for read, map and look. */
export async function preparePulls(
  examination: Examination,
  passage: Passage,
  jobs: readonly Job[],
): Promise<Mapped[]> {
  const { sync, books, hash } = passage;
  const owned = await findOwners(passage, await readOwn(passage, jobs));
  const located = await discountSideEffects(examination, passage, owned);
  const survivors = located.flatMap(({ reading }) => (reading.status === 'gone' && reading.into) || []);
  await books.mirrors.load(sync.name, survivors);
  const twin = examination.catalog.syncs.get(sync.twin?.name ?? '');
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
    const { job, id, owner } = one;
    job.pulled = { id, digest: digestOf(editOf(one)?.values, id, hash) };
    const mirror = withReferents({ ...books.mirrors.get(sync.name, id), owner }, editOf(one)?.references);
    const planned = planPull({
      ...one,
      passage,
      mirror,
      twin,
      twinEntry: entries[0]?.get(owner ?? ''),
      memo,
    });
    if (isFailed(planned)) {
      fail(job, planned.failure);
      refused.push(job);
    } else {
      mapped.push({ job, passage, links: undefined, ...planned });
    }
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
  const requests = own.map(({ id, job }) => ({ ...plainRequest(id), gone: job.entry.removed !== undefined }));
  const readings = await withLookedUp(lookUp, await reader.read(requests));
  return paired(own, readings).flatMap(([one, reading]) => {
    const { job } = one;
    if (isFailed(reading)) {
      fail(job, reading.failure);
      return [];
    }
    if (reading.status === 'found') job.entry.removed = undefined;
    if (reading.status === 'found' || reading.status === 'gone' || reading.status === 'merged')
      return [{ ...one, reading }];
    job.verdict = { outcome: 'filtered', why: reading.status === 'unknown' ? 'not-found' : 'other-type' };
    return [];
  });
}

async function findOwners({ sync, destination }: Passage, all: readonly Located[]): Promise<Located[]> {
  const claimOf = (one: Located) => {
    const key = editOf(one)?.twinKey;
    return key ? rootOf(key) : undefined;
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
