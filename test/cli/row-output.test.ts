import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { writeRows } from '../../cli/row-output.ts';
import { project } from './run.ts';

// The flags would outlast this file in a shared worker.
vi.mock('node:v8', () => ({ setFlagsFromString: () => undefined }));

async function* pages(failure = undefined) {
  yield { columns: ['Id', 'Note'], rows: [['007', '\u001b[2J=a']] };
  if (failure) throw failure;
  yield { columns: ['Id', 'Note'], rows: [[-1, '=a\nb']] };
}

it.each([
  ['jsonl', '{"Id":"007","Note":"\\u001b[2J=a"}\n{"Id":-1,"Note":"=a\\nb"}\n'],
  ['csv', `Id,Note\n007,\u001b[2J=a\n-1,"'=a\nb"\n`],
  ['table', 'Id   Note\n007  \\u001b[2J=a\n-1   =a\\u000ab\n'],
])('writes %s, with one heading for all pages', async (format, text) => {
  const out = join(project(), 'rows');
  await writeRows(pages(), { format, out });
  expect(readFileSync(out, 'utf8')).toBe(text);
});

it('leaves an earlier file as it was when the read fails halfway', async () => {
  const folder = project({ 'rows.csv': 'earlier' });
  await expect(writeRows(pages(new Error('Cut off')), { out: join(folder, 'rows.csv') })).rejects.toThrow(
    'Cut off',
  );
  expect(readdirSync(folder)).toEqual(['goldline.yaml', 'rows.csv']);
  expect(readFileSync(join(folder, 'rows.csv'), 'utf8')).toBe('earlier');
});
