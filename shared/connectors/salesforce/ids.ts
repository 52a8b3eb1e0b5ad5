import type { Describe } from './describe.ts';

const ID = /^[A-Za-z0-9]{15}([A-Za-z0-5]{3})?$/;
const CHECKSUM_LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ012345';

/** Each of the three letters says which of five characters are capitals. */
function withChecksum(shortId: string): string {
  const letters = [0, 5, 10].map((start) => {
    const group = [...shortId.slice(start, start + 5)];
    const capitals = group.reduce((bits, letter, place) => bits | (Number(/[A-Z]/.test(letter)) << place), 0);
    return CHECKSUM_LETTERS.charAt(capitals);
  });
  return shortId + letters.join('');
}

function restoreCase(id: string): string {
  const letters = [...id.slice(0, 15)].map((letter, index) => {
    const capitals = CHECKSUM_LETTERS.indexOf(id.charAt(15 + Math.floor(index / 5)).toUpperCase());
    return capitals & (1 << (index % 5)) ? letter.toUpperCase() : letter.toLowerCase();
  });
  return letters.join('');
}

/**
 * The 18 characters that the API gives for an id, or undefined if the text is none. An id may come with
 * 15, or with 18 that a database has put into one case.
 */
export function fullId(text: string): string | undefined {
  if (!ID.test(text)) return undefined;
  const id = withChecksum(text.slice(0, 15));
  if (id.startsWith(text)) return id;
  const restored = withChecksum(restoreCase(text));
  return text === restored.toLowerCase() || text === restored.toUpperCase() ? restored : undefined;
}

/** An id as the API spells it, or undefined if no record of the object could have it. */
export function idOfObject({ keyPrefix }: Describe, text: string): string | undefined {
  const id = fullId(text);
  return id?.startsWith(keyPrefix ?? '') ? id : undefined;
}

/** Every text that `fullId` takes for the same record. */
export function spellingsOf(text: string): string[] {
  const id = fullId(text);
  return id ? [...new Set([text, id, id.slice(0, 15), id.toUpperCase(), id.toLowerCase()])] : [text];
}
