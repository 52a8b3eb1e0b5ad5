import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { readDocuments } from '../../cli/documents.ts';
import { splitDocuments } from '../../shared/operations/documents.ts';
import { project } from './run.ts';

async function read(content) {
  const file = join(project({ input: content }), 'input');
  return (await Array.fromAsync(readDocuments(file, 'input'))).flat();
}

const records = [{ a: 'é "}{\\' }, { b: [{ c: 1 }, { d: 2 }] }];
const lines = records.map((record) => JSON.stringify(record));
const pretty = records.map((record) => JSON.stringify(record, null, 2));

it.each([
  ['JSON Lines', lines.join('\n')],
  ['a BOM, CRLF and blank lines', `\uFEFF\r\n${lines.join('\r\n\r\n')}\r\n`],
  ['pretty objects one after another', pretty.join('\n')],
  ['pretty objects with nothing between them', pretty.join('')],
  ['pretty objects with no indentation', pretty.join('\n').replace(/^ +/gm, '')],
  ['objects on one line', lines.join(' ')],
  ['lines that end in commas', lines.join(',\n')],
  ['an array with a record on each line', `[\n${lines.join(',\n')}\n]`],
  ['a pretty array', JSON.stringify(records, null, 2)],
  ['an array whose brackets share lines with its records', `[ ${pretty.join(', ')} ]`],
  ['arrays one after another', pretty.map((record) => `[\n${record}\n]`).join('\n')],
])('reads %s', async (_, content) => {
  expect((await read(content)).flatMap(({ value }) => value)).toEqual(records);
});

it('gives the records of an array before the rest of it has come', async () => {
  const documents = splitDocuments([`[\n${pretty[0]},\n`, `${pretty[1]}\n]\n`], 'input');
  expect((await documents.next()).value).toEqual([{ line: 2, value: records[0] }]);
});

it('reads the plain items of an array, and fails a broken item alone', async () => {
  expect(await read(`[\n  "H4sI]",\n  {"a" 1},\n  ${lines[1]}, null\n]`)).toEqual([
    { line: 2, value: ['H4sI]'] },
    { line: 3, fault: expect.stringContaining("Expected ':'") },
    { line: 4, value: records[1] },
    { line: 4, value: [null] },
  ]);
});

it('fails an array that is cut short, wherever that is', async () => {
  const whole = JSON.stringify(records, null, 2);
  for (let length = 1; length < whole.length; length++) {
    const faults = (await read(whole.slice(0, length))).flatMap(({ fault }) => fault ?? []);
    expect(faults).toEqual([expect.stringContaining('cut short')]);
  }
});

it('fails a line alone and by its number, wherever it is cut', async () => {
  const whole = '{"a":[{"b":"x"},2],"c":{"d":null}}';
  const cuts = fc.array(fc.option(fc.integer({ min: 1, max: whole.length - 1 })), { maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(cuts, async (places) => {
      const texts = [...places, null].map((place) => whole.slice(0, place ?? undefined));
      const seen = (await read(texts.join('\n'))).map((document) => [document.line, 'value' in document]);
      expect(seen).toEqual(texts.map((text, at) => [at + 1, text === whole]));
    }),
    { seed: 7, numRuns: 200 },
  );
});

it('gives one failure for a broken pretty object, and reads the next', async () => {
  const documents = await read(`${pretty[1].slice(0, -1)}${pretty[0]}`);
  expect(documents).toEqual([
    { line: 1, fault: expect.stringContaining('cut short') },
    { line: 10, value: records[0] },
  ]);
});

it('names the line of the file on which a pretty object goes wrong', async () => {
  expect(await read('\n{\n  "a": 1\n  "b": 2\n}')).toEqual([
    { line: 4, fault: expect.stringContaining("Expected ','") },
  ]);
});

it.each([
  ['is empty', ' \n'],
  ['looks like CSV', '"Id";"Name"\n1;Ada\n'],
  ['is not JSON', '<entities/>'],
  ['is not UTF-8', Buffer.from(`\uFEFF${lines[0]}`, 'utf16le')],
])('says that a file %s', async (cause, content) => {
  await expect(read(content)).rejects.toThrow(`input: The file ${cause}`);
});

it('refuses a line past the size limit', async () => {
  await expect(read(Buffer.alloc(129 * 2 ** 20, '['))).rejects.toThrow('larger than 128 MiB');
});
