import { hash } from 'node:crypto';
import * as z from 'zod';

export const holdSchema = z.enum(['delete', 'clear', 'create']);
export type Hold = z.output<typeof holdSchema>;

/** "Look at this record": a key, and only those facts that cannot be read again. */
export const hintSchema = z.object({
  sync: z.string(),
  key: z.string(),
  /** How many inputs it stands for. A wake-up stands for none: its input waits in the ledger. */
  inputs: z.int().min(0),
  /** When the newest of those inputs entered the event queue. */
  at: z.number().optional(),
  version: z.number().optional(),
  gone: z.boolean().optional(),
  /** Target ids that the event linked to a deleted record. */
  ids: z.array(z.string()).optional(),
  /** Made by the service user, but not provably harmless. */
  echo: z.boolean().optional(),
  /** A worker may have written this record and died before it said so. */
  doubt: z.boolean().optional(),
  decision: z.object({ hold: holdSchema, approve: z.boolean() }).optional(),
});
export type Hint = z.output<typeof hintSchema>;

/** The body of a message on a work queue or the retry queue. */
export const workMessageSchema = z.object({
  v: z.literal(1),
  /** Names its receipt. A part of a split message has its parent's id, a dot and a number. */
  id: z.string(),
  /** Invocations in the chain that led here. Lambda cuts a chain off at 16. */
  hops: z.int(),
  /** It comes from a message that killed a worker, so it is worked on alone. */
  suspect: z.boolean().optional(),
  hints: z.array(hintSchema),
});
export type WorkMessage = z.output<typeof workMessageSchema>;

export function parseWorkMessage(body: string): WorkMessage | undefined {
  try {
    return workMessageSchema.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

/** The FIFO message group that owns a key. Every sync of a target agrees on it. */
export function groupOf(key: string, shards: number): string {
  return String(Number.parseInt(hash('sha1', key).slice(0, 8), 16) % shards);
}

function largest(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || b === undefined ? (a ?? b) : Math.max(a, b);
}

/** One hint for each sync and key, which keeps the fields of the first that are not a hint's. */
export function coalesce<Item extends Hint>(hints: Iterable<Item>): Item[] {
  const merged = new Map<string, Item>();
  for (const hint of hints) {
    const name = `${hint.sync}#${hint.key}`;
    const first = merged.get(name);
    merged.set(name, first ? { ...first, ...combine(first, hint) } : hint);
  }
  return [...merged.values()];
}

function combine(a: Hint, b: Hint): Omit<Hint, 'sync' | 'key'> {
  return {
    inputs: a.inputs + b.inputs,
    at: largest(a.at, b.at),
    version: largest(a.version, b.version),
    gone: a.gone || b.gone,
    ids: a.ids && b.ids ? [...new Set([...a.ids, ...b.ids])] : (a.ids ?? b.ids),
    echo: a.echo && b.echo,
    doubt: a.doubt || b.doubt,
    decision: b.decision ?? a.decision,
  };
}
