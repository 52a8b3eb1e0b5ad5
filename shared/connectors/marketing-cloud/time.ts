// Marketing Cloud keeps UTC-6 all year, and its dates come with no offset.

const OFFSET_MS = -6 * 3_600_000;

const ISO = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)?$/;
const AMERICAN = /^(\d\d?)\/(\d\d?)\/(\d{4})(?: (\d\d?):(\d\d)(?::(\d\d))?(?: ([AP]M))?)?$/;

/** What the server's clock shows at an instant, as `2025-03-04T09:15:02.000`. */
export function wallTime(instant: number): string {
  return new Date(instant + OFFSET_MS).toISOString().slice(0, -1);
}

/** For a `dateTime`. It means the same whether or not the account converts offsets. */
export function serverTime(instant: number): string {
  return `${wallTime(instant)}-06:00`;
}

/** The instant of a `dateTime`, or of a row's date such as `3/4/2025 9:15:02 AM`. */
export function parseServerTime(text: string): number | undefined {
  const iso = ISO.exec(text);
  if (iso) {
    const instant = Date.parse(iso[1] ? text : `${text}-06:00`);
    return Number.isNaN(instant) ? undefined : instant;
  }
  const [, month, day, year, hour = '0', minute = '0', second = '0', half] = AMERICAN.exec(text) ?? [];
  if (!year) return undefined;
  const hours = half ? (Number(hour) % 12) + (half === 'PM' ? 12 : 0) : Number(hour);
  const wall = Date.UTC(Number(year), Number(month) - 1, Number(day), hours, Number(minute), Number(second));
  return wall - OFFSET_MS;
}
