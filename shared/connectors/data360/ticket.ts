import type { Fields } from '../../mapping/shape.ts';

/** Micro-batches run about every 3 minutes. A write that is older than this has landed, or never will. */
export const IN_FLIGHT_MS = 10 * 60_000;

const WAYS = ['stream', 'bulk', 'delete'] as const;

/** Names a write. The ledger keeps each key's last, which is how the next write knows what is ahead of it. */
export interface Ticket {
  readonly way: (typeof WAYS)[number];
  readonly sentAt: number;
  /** What the row's stamp column gets. It rises with each write of a key. */
  readonly stamp: number;
}

export function writeTicket({ way, sentAt, stamp }: Ticket): string {
  return `1:${way}:${sentAt}:${stamp - sentAt}`;
}

export function readTicket(text: string | undefined): Ticket | undefined {
  const [, name, sentAt, lead] = /^1:(\w+):(\d+):(-?\d+)$/.exec(text ?? '') ?? [];
  const way = WAYS.find((one) => one === name);
  return way && { way, sentAt: Number(sentAt), stamp: Number(sentAt) + Number(lead) };
}

/** Undefined when the stream has no stamp column, or the row has nothing in it. */
export function stampOf(row: Fields | undefined, column: string | undefined): number | undefined {
  const time = Date.parse(String(column && row?.[column]));
  return Number.isNaN(time) ? undefined : time;
}

/** Whether the row shows this write or a later one. Without a stamp column, only its presence is seen. */
export function hasLanded(ticket: Ticket, row: Fields | undefined, column: string | undefined): boolean {
  const isAsNew = (stampOf(row, column) ?? Number.NEGATIVE_INFINITY) >= ticket.stamp;
  if (ticket.way === 'delete') return row === undefined || isAsNew;
  return row !== undefined && (column === undefined || isAsNew);
}
