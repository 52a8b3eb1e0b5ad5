import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { readRows } from '../../shared/files/read.ts';
import { example, fixture, PGP_SECRET } from './fixtures.ts';

const GUESTS = { required: ['GuestId', 'Last Name'], optional: ['Email', 'Phone'] };
const CLEAN = [
  ['00017', 'Roux', 'amelie.roux@example.com', null],
  ['00018', 'Ortiz, Jr.', 'tomas.ortiz@example.com', null],
  ['00019', "O'Hara", null, null],
  ['00020', 'Weiß', 'jurgen.weiss@example.com', null],
];
const PAIR = { required: ['id', 'name'] };
const csv = example('guests.csv');
const jsonLines = example('guests.jsonl');

function* piecesOf(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function read(content, columns = GUESTS, { size = 65_536, secret = PGP_SECRET } = {}) {
  const bytes = Readable.from(piecesOf(Buffer.from(content), size));
  return (await Array.fromAsync(readRows(bytes, columns, async () => secret))).flat();
}

const cellsOf = async (...given) => (await read(...given)).map(({ cells, fault }) => fault ?? cells);
const separated = (sign) => csv.replace(/,(?! Jr)/g, sign);
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

describe('a file as people save it', () => {
  it.each([
    ['plain', csv],
    ['a byte-order mark before a quoted header', `\ufeff${csv.replace('GuestId', '"GuestId"')}`],
    ['UTF-16 with tabs', utf16(separated('\t'))],
    ['big-endian UTF-16', utf16(csv).swap16()],
    ['CRLF', csv.replaceAll('\n', '\r\n')],
    ['CR', csv.replaceAll('\n', '\r')],
    ['no last line end', csv.trimEnd()],
    ['semicolons under a sep= line', `sep=;\n${separated(';')}`],
    ['spaces after the commas', separated(', ')],
    ['header case and spaces', csv.replace('GuestId', ' guest id ').replace('Last Name', 'LAST_NAME')],
    ['blank rows', csv.replaceAll('\n', '\n\n,,,,,\n  \n')],
    ['a title', `Guests of the "Grand", by GuestId\n\nMarch;2026\n${csv}`],
    ['a separator after each row but the header', csv.replace(/(?<=\d)\n/g, ',\n')],
    [
      'the header again, where two files were joined',
      csv.replace('00019', `\ufeff${csv.split('\n')[0]}\n00019`),
    ],
    ['JSON Lines', jsonLines],
    ['JSON Lines in UTF-16 with CRLF and blank lines', utf16(jsonLines.replaceAll('\n', '\r\n\r\n'))],
  ])('gives the clean rows: %s', async (_, content) => {
    expect(await cellsOf(content, GUESTS, { size: 7 })).toEqual(CLEAN);
  });

  it('numbers each row by the line that it starts on', async () => {
    const rows = await read('Title\r\n\r\nid,name\r\n1,"two\r\nlines"\r\n\r\n2,5" disk\r\n', PAIR);
    expect(rows).toEqual([
      { line: 4, cells: ['1', 'two\r\nlines'] },
      { line: 7, cells: ['2', '5" disk'] },
    ]);
  });

  it('keeps empty cells between tabs in their columns', async () => {
    expect(await cellsOf('x\tid\ty\tname\n\t1\t\tAda\n', PAIR)).toEqual([['1', 'Ada']]);
  });

  it('reads a quoted cell that starts with a quote and has two lines', async () => {
    expect(await cellsOf('id,name\n1,"""Hi""\nthere"\n', PAIR)).toEqual([['1', '"Hi"\nthere']]);
  });

  it('takes the quotes off a cell that has a space after them', async () => {
    expect(await cellsOf('id,name\n"1" , "Ada, ""A"" L" \n2,"""Bo"""\n', PAIR)).toEqual([
      ['1', 'Ada, "A" L'],
      ['2', '"Bo"'],
    ]);
  });

  it('charges a ragged row or a broken line to that row alone', async () => {
    expect(await cellsOf('id,name,note\n1,Smith, Jo,\n2\n3,Ada,\n', PAIR)).toEqual([
      expect.stringContaining('4 cells, and the header has 3'),
      expect.stringContaining('1 cell, and the header has 3'),
      ['3', 'Ada'],
    ]);
    expect(await cellsOf('{"id":1,"na\n{"id":12345678901234567890,"name":{"a":[1]}}', PAIR)).toEqual([
      'The line is not one whole JSON object.',
      ['12345678901234567890', { a: [1] }],
    ]);
  });

  it.each([
    ['{"id":1,"name":NaN}', 'JSON has no NaN or Infinity: write null.'],
    ['{"id":1,"name":"NaN",}', 'Remove the comma that nothing follows.'],
    ['{"id":1,"name":"Ada"},', 'Remove the comma that nothing follows.'],
    ['{"id":1,"name":"NaN,}', 'The line is not one whole JSON object.'],
  ])('says what is wrong with the line %s', async (line, cause) => {
    const [fault] = await cellsOf(`${line}\n{"id":2,"name":"Bo"}`, PAIR);
    expect(fault.slice(-cause.length)).toBe(cause);
  });

  it('names a nested member that no line has', async () => {
    const columns = {
      required: ['home'],
      nested: [
        ['home', 'city'],
        ['home', 'ctiy'],
        ['home', 'geo', 'x'],
      ],
    };
    await expect(read('{"home":null}\n{"home":[{"city":"Lyon"}]}', columns)).rejects.toThrow(
      /^No line has the member home.ctiy.$/,
    );
  });

  it.each(['', '\n\n', 'id,name\n'])('finds no rows in %j', async (content) => {
    expect(await read(content, PAIR)).toEqual([]);
  });

  it.each([
    ['id,nmae\n1,a', 'The header has no column name.'],
    ['1,Ada\n2,Bo', 'is a header with id, name'],
    ['id,name,name\n1,a,b', 'Columns 2 and 3 are both named name'],
    ['id,name\n1,a\n2,"b\n3,c\n', 'line 3 is not closed'],
    ['id,name\n1,"a\n2,"b"\n3,c\n', 'line 2 is not closed'],
    ['{"id":1}\n{"id":2}', 'No line has the member name.'],
    ['[{"id":1,"name":"a"}]', 'not JSON Lines'],
    [Buffer.from('id,name\n1,Weiß\n', 'latin1'), 'Save it as UTF-8'],
    [Buffer.from('id,name\n1,a\n', 'utf16le'), 'Save it as UTF-8'],
  ])('refuses %j by its cause', async (content, cause) => {
    await expect(read(content, PAIR)).rejects.toThrow(cause);
  });
});

describe('a wrapped file', () => {
  const WRAPPED = ['gz', 'zip', 'pgp', 'asc', 'gz.pgp', 'zip.pgp'].map((ending) => `guests.csv.${ending}`);

  it.each([...WRAPPED, 'macos.zip', 'streamed.zip'])('gives the clean rows: %s', async (name) => {
    expect(await cellsOf(fixture(name), GUESTS, { size: 50 })).toEqual(CLEAN);
  });

  it.each(WRAPPED)('is refused when cut off or altered: %s', async (name) => {
    const whole = fixture(name);
    const altered = Buffer.from(whole);
    altered[name.endsWith('zip') ? 120 : whole.length - 60] ^= 1;
    for (const bytes of [altered, whole.subarray(0, whole.length / 2), whole.subarray(0, -45)]) {
      await expect(read(bytes)).rejects.toThrow('cut off or altered');
    }
  });

  it.each([
    ['two-files.zip', 'holds 2 files'],
    ['password.zip', 'has a password'],
    ['guests.other-key.pgp', 'which the PGP secret does not hold'],
    ['guests.passphrase.pgp', 'encrypted with a passphrase'],
  ])('is refused by its cause: %s', async (name, cause) => {
    await expect(read(fixture(name))).rejects.toThrow(cause);
  });

  it('is not blamed for a wrong passphrase or a lost connection', async () => {
    const secret = PGP_SECRET.replace('"test-only"', '"wrong"');
    await expect(read(fixture('guests.csv.pgp'), GUESTS, { secret })).rejects.toMatchObject({
      failure: { kind: 'blocked', code: 'SECRET' },
    });
    for (const name of WRAPPED) {
      const lost = new Error('aborted');
      async function* dropping() {
        yield fixture(name).subarray(0, 150);
        throw lost;
      }
      await expect(Array.fromAsync(readRows(dropping(), GUESTS, async () => PGP_SECRET))).rejects.toBe(lost);
    }
  });
});

describe('limits', () => {
  const long = 'x'.repeat(1_200_000);
  it.each([
    ['a long row', `id,name\n1,a\n2,${long}`, 'line 3 is longer than 1 MiB'],
    ['a long line of JSON', `{"id":1}\n{"id":"${long}`, 'line 2 is longer than 1 MiB'],
    ['great expansion', gzipSync(`{"id":"${long.slice(0, 9999)}"}\n`.repeat(1800)), '200 times its size'],
    ['many wrappings', gzipSync(gzipSync(gzipSync(gzipSync(csv)))), 'more than 3 times over'],
  ])('refuse %s', async (_, content, cause) => {
    await expect(read(content, PAIR)).rejects.toThrow(cause);
  });
});

describe('a file whose first quote comes late', () => {
  it.each(['\n', '\r\n', '\r'])(
    'gives the rows and lines of one that is quoted from the start: %j',
    async (end) => {
      const rows = Array.from({ length: 3000 }, (_, at) => (at % 9 === 8 ? '' : `${at}, n\u{1f600}${at}x`));
      const tail = ['last,"two\nlines"', 'after,it'];
      const [late, early] = [rows[0], '"0", n\u{1f600}0x'].map((first) =>
        read(['id,name', first, ...rows.slice(1), ...tail].join(end), PAIR, { size: 1001 }).then(
          JSON.stringify,
        ),
      );
      expect((await late) === (await early)).toBe(true);
      expect(JSON.parse(await late).at(-1)).toEqual({ line: 3004, cells: ['after', 'it'] });
    },
  );
});
