import { sum } from '../shared/engine/sum.ts';
import type { Result } from './result.ts';

interface Column {
  readonly heading: string;
  readonly hasRatio?: true;
  read(result: Result): number | undefined;
}

const COLUMNS: readonly Column[] = [
  { heading: 'records', read: (result) => result.records },
  { heading: 'wall ms', hasRatio: true, read: (result) => result.wallMs },
  { heading: 'per second', read: (result) => result.perSecond },
  { heading: 'p50 ms', hasRatio: true, read: (result) => result.p50Ms },
  { heading: 'p95 ms', hasRatio: true, read: (result) => result.p95Ms },
  { heading: 'Salesforce calls', hasRatio: true, read: (result) => result.calls.salesforce },
  { heading: 'Marketing Cloud calls', read: (result) => result.calls.marketingCloud },
  { heading: 'write calls', read: (result) => result.writeCalls },
  { heading: 'Reltio calls', hasRatio: true, read: (result) => result.calls.reltio },
  { heading: 'Data 360 calls', read: (result) => result.calls.data360 },
  { heading: 'written', read: (result) => result.written },
  { heading: 'failed', read: (result) => result.failed },
  { heading: 'AWS calls', hasRatio: true, read: (result) => sum(Object.values(result.awsCalls ?? {})) },
  { heading: 'CPU ms', hasRatio: true, read: (result) => result.cpuMs },
  { heading: 'peak MB', hasRatio: true, read: (result) => result.peakMb },
];

const MODEL_NOTE = "connector-model is a model of the documented procedure, not Reltio's connector itself.";

/** One benchmark's results. A figure in brackets is a multiple of Goldline's. */
export function formatTable(bench: string, results: readonly Result[]): string {
  const goldline = results.find(({ contender }) => contender === 'goldline');
  const figures = COLUMNS.filter(({ read }) => results.some(read)).map(({ heading, hasRatio, read }) => {
    const unit = hasRatio && goldline ? read(goldline) : undefined;
    const cells = results.map((result) => {
      const figure = read(result) ?? 0;
      const ratio = unit && result !== goldline ? `(${(figure / unit).toFixed(1)}x) ` : '';
      return ratio + figure.toLocaleString('en');
    });
    return aligned([heading, ...cells], 'padStart');
  });
  const names = aligned([bench, ...results.map(({ contender }) => `  ${contender}`)], 'padEnd');
  const lines = names.map((name, row) => [name, ...figures.map((cells) => cells[row])].join('   '));
  for (const [name, figure] of results.flatMap((result) => Object.entries(result.figures ?? {})))
    lines.push(`  ${name}: ${figure.toLocaleString('en')}`);
  if (results.some(({ contender }) => contender === 'connector-model')) lines.push(`  ${MODEL_NOTE}`);
  return `${lines.join('\n')}\n`;
}

function aligned(cells: readonly string[], pad: 'padStart' | 'padEnd'): string[] {
  const width = Math.max(...cells.map((cell) => cell.length));
  return cells.map((cell) => cell[pad](width));
}
