import type { Receipt } from './folder.ts';
import type { Cargo, Step } from './state.ts';

export const MOST_BULK_ROWS = 40_000;

/** Its keys are parked until its jobs end, and its rows are held in memory for the upload. */
const MOST = { rows: MOST_BULK_ROWS, bytes: 30_000_000, gatheringMs: 5 * 60_000 };

export function resultPageName({ firstRound }: Cargo, page: number): string {
  return `results/${firstRound}/${page}`;
}

export function addToCargo({ cargoes }: Step, name: string, { round, staged }: Receipt): void {
  const blank = { firstRound: round, startedAt: Date.now(), rows: 0, bytes: 0, isSealed: false };
  const cargo = cargoes.find(({ isSealed }) => !isSealed) ?? { ...blank, receipts: [], jobs: [] };
  if (cargo.receipts.push(name) === 1) cargoes.push(cargo);
  cargo.rows += staged.length;
  const rows = staged.flatMap(({ row }) => row ?? []);
  for (const [kind, own] of Map.groupBy(rows, (row) => row.kind)) {
    const job = cargo.jobs.find((one) => one.kind === kind) ?? { kind, columns: [], rows: 0 };
    if (job.rows === 0) cargo.jobs.push(job);
    const columns = new Set(job.columns);
    for (const [column, cell] of own.flatMap(({ cells }) => Object.entries(cells))) {
      columns.add(column);
      cargo.bytes += cell.length + 1;
    }
    [job.columns, job.rows] = [[...columns], job.rows + own.length];
  }
}

export function isFull({ rows, bytes, startedAt }: Cargo): boolean {
  return rows >= MOST.rows || bytes >= MOST.bytes || Date.now() > startedAt + MOST.gatheringMs;
}
