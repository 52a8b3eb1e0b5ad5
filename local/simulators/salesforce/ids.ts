const BASE_62 = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const CHECKSUM_LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ012345';

function withChecksum(shortId: string): string {
  let checksum = '';
  for (let start = 0; start < 15; start += 5) {
    let capitals = 0;
    for (let place = 0; place < 5; place++) {
      const character = shortId.charAt(start + place);
      if (character >= 'A' && character <= 'Z') capitals += 1 << place;
    }
    checksum += CHECKSUM_LETTERS.charAt(capitals);
  }
  return shortId + checksum;
}

export function base62(serial: number, width: number): string {
  let digits = '';
  for (let rest = serial; rest > 0; rest = Math.floor(rest / 62)) digits = BASE_62.charAt(rest % 62) + digits;
  return digits.padStart(width, '0');
}

/** As in a real org, ids sort by age, and some differ in their first 15 characters by case alone. */
export function makeId(keyPrefix: string, serial: number): string {
  return withChecksum(`${keyPrefix}xx${base62(serial, 10)}`);
}

/** The 18-character form of an id of either length, or undefined if it is malformed. */
export function longId(text: unknown): string | undefined {
  if (typeof text !== 'string' || !/^[0-9A-Za-z]{15}$|^[0-9A-Za-z]{18}$/.test(text)) return undefined;
  const id = withChecksum(text.slice(0, 15));
  return id.startsWith(text) ? id : undefined;
}
