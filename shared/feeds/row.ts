import type { Checked } from '../files/claim.ts';
import type { Cell, Columns, FileRow } from '../files/columns.ts';
import type { PartRow } from '../files/part.ts';
import { type Feed, SUBSCRIBER_LIST } from './settings.ts';

const MOST_ADDRESS_BYTES = 320;
const MOST_IN_ENGAGEMENT = 254;
const MOST_REASON_BYTES = 1024;

const ATOM = "[\\w!#$%&'*+/=?^`{|}~\\p{L}\\p{M}\\p{N}-]+";
const LABEL = '[\\p{L}\\p{M}\\p{N}]+(?:-+[\\p{L}\\p{M}\\p{N}]+)*';
const ADDRESS = new RegExp(`^${ATOM}(?:\\.${ATOM})*@${LABEL}(?:\\.${LABEL})+$`, 'u');
/** Nearly every address is of this kind, which is much faster to test. */
const PLAIN_ADDRESS = /^[\w+-]+(?:\.[\w+-]+)*@[a-z\d]+(?:[.-][a-z\d]+)*\.[a-z]+$/;
/** What a word processor or a web page puts into an address that still looks right. */
const HARD_TO_SEE = /[\u2010-\u201f\p{Cf}]/u;

const TIME =
  /^(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d)(?::?([0-5]\d)(?::?([0-5]\d)([.,]\d+)?)?)? ?(?:Z|([+-])([01]\d)(?::?([0-5]\d))?)?)?$/i;
const REASONS = new Map(
  ['Complaint', 'PermanentBounce', 'Unsubscribe'].map((reason) => [reason.toLowerCase(), reason]),
);

/** The address where it is not spelt as its key, the time in milliseconds, and an unsubscribe's reason. */
export type FeedCells = readonly [spelling: string | null, time: number | null, reason?: string];

export interface FeedRows {
  readonly columns: Columns;
  check(row: FileRow): Checked;
  fold(earlier: readonly Cell[], later: readonly Cell[]): readonly Cell[];
}

/** For cells that `check` gave. */
export function feedCells(cells: readonly Cell[]): FeedCells {
  return cells as FeedCells;
}

export function spellingOf({ key, cells }: PartRow): string {
  return feedCells(cells)[0] ?? key;
}

export function addressKey(address: string): string {
  return address.toLowerCase();
}

/** ISO 8601, taken as UTC if it has no zone. */
function parseTime(text: string): number | undefined {
  const parts = TIME.exec(text);
  if (!parts) return undefined;
  const year = Number(parts[1]);
  const month = Number(parts[2]);
  const day = Number(parts[3]);
  const hour = Number(parts[4] ?? 0);
  const midnight = Date.UTC(year, month - 1, day);
  const isInMonth = day > 0 && (day <= 28 || midnight < Date.UTC(year, month));
  if (year < 1900 || month < 1 || month > 12 || !isInMonth || hour > 23) return undefined;
  const offset = parts[8]
    ? (parts[8] === '-' ? -1 : 1) * (Number(parts[9]) * 60 + Number(parts[10] ?? 0))
    : 0;
  const ms = parts[7] ? Number(parts[7].slice(1, 4).padEnd(3, '0')) : 0;
  return midnight + ((hour * 60 + Number(parts[5] ?? 0) - offset) * 60 + Number(parts[6] ?? 0)) * 1000 + ms;
}

function faultOfAddress(address: string, key: string): string | undefined {
  if (address.length > MOST_ADDRESS_BYTES / 3 && Buffer.byteLength(address) > MOST_ADDRESS_BYTES)
    return `emailAddress is longer than ${MOST_ADDRESS_BYTES} bytes.`;
  if (!PLAIN_ADDRESS.test(key) && !ADDRESS.test(address)) {
    const remedy = HARD_TO_SEE.test(address)
      ? 'It has a curly quote, a long dash or an invisible character. Type it again as plain text.'
      : 'Give one, such as ada@example.com, with nothing around it.';
    return `emailAddress is not a valid address. ${remedy}`;
  }
  return address.length > MOST_IN_ENGAGEMENT
    ? `emailAddress has ${address.length} characters, and Marketing Cloud Engagement takes ${MOST_IN_ENGAGEMENT}.`
    : undefined;
}

export function isUsableAddress(key: string): boolean {
  return faultOfAddress(key, key) === undefined;
}

/** The address that an invalid cell plainly stands for, such as `Ada <ada@example.com>`, or else the cell. */
function meantBy(key: string): string {
  const bare = key
    .replace(/\p{Cf}/gu, '')
    .replace(/^[^<@]*<([^<>]*)>$/, '$1')
    .replace(/^['"‘“](.*)['"’”]$/, '$1')
    .replace(/^mailto:|[.,;]$/g, '');
  return isUsableAddress(bare) ? bare : key;
}

/** A rejected row keeps its key, so that a Replace does not take its address for absent. */
function check({ cells, fault }: FileRow): Checked {
  const [address, written = null, reason] = cells;
  if (typeof address !== 'string')
    return { reason: fault ?? `emailAddress ${address === null ? 'is empty' : 'must be text'}.` };
  const key = addressKey(address);
  const flaw = fault ?? faultOfAddress(address, key);
  if (flaw) return { key: meantBy(key.slice(0, MOST_ADDRESS_BYTES)), reason: flaw };
  const time = written === null ? null : parseTime(String(written));
  if (time === undefined)
    return { key, reason: 'time must be ISO 8601, such as 2026-03-14 or 2026-03-14T09:30Z, or empty.' };
  const spelling = address === key ? null : address;
  if (reason === undefined) return { key, cells: [spelling, time] };
  const text = String(reason ?? '');
  if (Buffer.byteLength(text) > MOST_REASON_BYTES)
    return { key, reason: `reason is longer than ${MOST_REASON_BYTES} bytes.` };
  return { key, cells: [spelling, time, REASONS.get(text.toLowerCase()) ?? 'Unknown'] };
}

/** A flaw in the rest of the row must not keep someone subscribed. */
function checkOptOut(row: FileRow): Checked {
  const checked = check(row);
  if ('cells' in checked || !isUsableAddress(checked.key ?? '')) return checked;
  return { ...checked, reason: `${checked.reason} The address is unsubscribed all the same.` };
}

/** A time in the future proves no consent. */
export function consentTime(cells: readonly Cell[]): number | null {
  const [, time] = feedCells(cells);
  return time !== null && time <= Date.now() ? time : null;
}

/** Of an address's rows, the one that ranks highest stands. */
function foldBy(rank: (cells: readonly Cell[]) => number): FeedRows['fold'] {
  return (earlier, later) => (rank(earlier) > rank(later) ? earlier : later);
}

export function rowsOfFeed({ kind }: Pick<Feed, 'kind'>): FeedRows {
  const isOfList = kind === SUBSCRIBER_LIST;
  return {
    columns: { required: ['emailAddress'], optional: isOfList ? ['time'] : ['time', 'reason'] },
    check: isOfList ? check : checkOptOut,
    // An opt-out with no time is as late as its file.
    fold: foldBy((cells) =>
      isOfList ? (consentTime(cells) ?? -Infinity) : (feedCells(cells)[1] ?? Infinity),
    ),
  };
}
