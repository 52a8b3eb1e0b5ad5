import { allFinished, paired } from '../calls/batches.ts';
import type { CompiledSync } from '../connector.ts';
import { type Failure, isFailed } from '../failure.ts';
import type { Dependence, Entry } from '../ledger/ledger.ts';
import { ROLES } from '../settings.ts';
import type { ReadResult } from '../source.ts';
import { wasDismissed } from '../turn/dismissals.ts';
import type { Examination } from '../turn/examine.ts';
import { fail } from '../turn/job.ts';
import type { Passage } from '../turn/passage.ts';
import { plainRequest } from '../turn/read.ts';
import { hashValues, type Mirror, sparing, takeIn, withReferents } from './mirror.ts';
import type { Located } from './pulled.ts';
import { pullKey } from './routing.ts';

// A merge moves the references to its loser, and a delete empties those to its record. Taken for an edit, that
// would enter another source's value or relation as the record's own, where no unmerge could take it back.

const REFERENT_LEAVING: Failure = {
  kind: 'awaiting',
  code: 'AWAITING',
  message: 'The record that it referred to was merged or deleted, and that has to be carried over first.',
};

/** A reference that no longer holds the id that its mirror has. */
interface Move {
  readonly record: Located;
  readonly field: string;
  /** The pull of the records that it refers to. */
  readonly pull: string;
  readonly from: string;
  readonly to: string | null;
}

function movesOf({ sync, books, hash }: Passage, record: Located): Move[] {
  const { id, reading } = record;
  const { seen, referents } = books.mirrors.get(sync.name, id);
  return ROLES.flatMap((role) => {
    const reference = reading.status === 'found' ? reading.edit?.references[role] : undefined;
    if (!reference) return [];
    const { field, id: to } = reference;
    const from = referents?.[field]?.find(
      (one) => hashValues({ [field]: one }, id, hash)[field] === seen[field],
    );
    return from === undefined || from === to ? [] : { record, field, pull: sync[role]?.sync ?? '', from, to };
  });
}

function isCausedBy(fate: ReadResult, { to }: Move): boolean {
  return fate.status === 'merged' ? fate.into === to : fate.status === 'gone' && to === null;
}

/** If the former referent counts as deleted by a person, or its fate goes nowhere, the move stands as an edit. */
function judge(
  { owner, gone, isLeaving }: Mirror,
  pull: CompiledSync,
  parked: Entry | undefined,
): 'edit' | 'side-effect' | 'undecided' {
  if (owner === undefined || gone === 'deleted') return 'edit';
  if (gone || isLeaving) return 'side-effect';
  return pull.mode === 'shadow' || wasDismissed(parked) ? 'edit' : 'undecided';
}

/** The former referent's pull answers once it has carried the merge or the delete over. */
function awaitReferent(
  { record: { job }, from }: Move,
  { owner, parked }: Mirror,
  pull: CompiledSync,
): Dependence {
  const end = { sync: pull.name, key: parked?.key ?? pullKey(pull.twin && owner, from) };
  // What is held or has failed is the operator's to move on.
  if (!parked) job.outbox.hints.push({ ...end, inputs: 0, stir: true });
  fail(job, REFERENT_LEAVING);
  return { end, dependent: job };
}

/** Takes such changes into the mirrors. Gives the records that need not wait for their former referents. */
export async function discountSideEffects(
  { openPassage }: Examination,
  passage: Passage,
  all: readonly Located[],
): Promise<Located[]> {
  const { sync, books, hash } = passage;
  const moves = all.flatMap((record) => movesOf(passage, record));
  const waits: Dependence[] = [];
  const checks = [...Map.groupBy(moves, ({ pull }) => pull)].map(async ([pull, own]) => {
    const ids = [...new Set(own.map(({ from }) => from))];
    const { reader, sync: ofReferents } = await openPassage(pull);
    const fates = new Map(paired(ids, await reader.read(ids.map(plainRequest))));
    await books.mirrors.load(pull, ids);
    const parkedKeys = ids.flatMap((id) => books.mirrors.get(pull, id).parked?.key ?? []);
    const entries = await books.ledger.read(pull, parkedKeys);
    for (const move of own) {
      const { record, field, from, to } = move;
      const fate = fates.get(from);
      if (isFailed(fate)) fail(record.job, fate.failure);
      if (!fate || !isCausedBy(fate, move)) continue;
      const referent = books.mirrors.get(pull, from);
      const verdict = judge(referent, ofReferents, entries.get(referent.parked?.key ?? ''));
      if (verdict === 'undecided') waits.push(awaitReferent(move, referent, ofReferents));
      if (verdict !== 'side-effect') continue;
      const now = hashValues({ [field]: to }, record.id, hash);
      const moved = takeIn(books.mirrors.get(sync.name, record.id), now, [field]);
      const keys = (referent.formerOwners ?? []).slice(-1).map((id) => ({ field, id }));
      books.mirrors.set(sync.name, record.id, to ? withReferents(moved, keys) : sparing(moved, [field]));
    }
  });
  await allFinished(checks);
  await books.ledger.addDependents(waits);
  return all.filter(({ job }) => !job.verdict);
}
