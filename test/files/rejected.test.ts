import { parse } from 'csv-parse/sync';
import { expect, it } from 'vitest';
import { rejectedCsv } from '../../shared/files/rejected.ts';

it('starts no cell with a formula, whichever separator a spreadsheet assumes', async () => {
  const keys = ['=1+1', ' +1', '-1', '@SUM(A1)', 'a;=1', 'a\t=1', 'a\n=1', 'a-b'];
  const csv = Buffer.concat(await Array.fromAsync(rejectedCsv([keys.map((key) => [2, key, '=reason'])])));
  expect(parse(csv, { bom: true, from: 2 })).toEqual(
    ["'=1+1", "' +1", "'-1", "'@SUM(A1)", "a;'=1", "a\t'=1", "a\n'=1", 'a-b'].map((key) => [
      '2',
      key,
      "'=reason",
    ]),
  );
});
