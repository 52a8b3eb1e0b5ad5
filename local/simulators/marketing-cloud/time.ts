/** The server keeps UTC-6 all year. */
const SERVER_OFFSET_MS = -6 * 3_600_000;

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?$/;
const AMERICAN = /^(\d\d?)\/(\d\d?)\/(\d{4})(?: (\d\d?):(\d\d)(:\d\d)? ([AP])M)?$/;

const twoDigits = (value: number | string) => String(value).padStart(2, '0');

export const hasOffset = (text: string): boolean => ISO.exec(text)?.[4] !== undefined;

/** The instant, or undefined for an impossible date. With no offset, the text is in server time. */
export function parseIsoTime(text: string, convertsOffset: boolean): number | undefined {
  const [, day, minutes = '00:00', seconds = ':00', offset] = ISO.exec(text) ?? [];
  const wall = `${day}T${minutes}${seconds}`;
  const asUtc = Date.parse(`${wall}Z`);
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(asUtc) || new Date(asUtc).toISOString().slice(0, 10) !== day) return undefined;
  const instant = offset && convertsOffset ? Date.parse(wall + offset) : asUtc - SERVER_OFFSET_MS;
  return Number.isNaN(instant) ? undefined : instant;
}

export function parseAmericanTime(text: string): number | undefined {
  const [, month = '', day = '', year, hour = '12', minute = '00', seconds = '', half] =
    AMERICAN.exec(text) ?? [];
  if (!year || Number(hour) > 12) return undefined;
  const hours = twoDigits((Number(hour) % 12) + (half === 'P' ? 12 : 0));
  return parseIsoTime(`${year}-${twoDigits(month)}-${twoDigits(day)}T${hours}:${minute}${seconds}`, false);
}

/** Server time with no offset, and no trailing zeros in the fraction. */
export function serverTime(instant: number): string {
  return new Date(instant + SERVER_OFFSET_MS).toISOString().replace(/\.?0{0,3}Z$/, '');
}

export function americanTime(instant: number, isPadded: boolean): string {
  const [year, month, day, hour, minute, second] = serverTime(instant).split(/\D/);
  const short = (value: number) => (isPadded ? twoDigits(value) : value);
  const time = `${short(Number(hour) % 12 || 12)}:${minute}:${second} ${Number(hour) < 12 ? 'AM' : 'PM'}`;
  return `${short(Number(month))}/${short(Number(day))}/${year} ${time}`;
}
