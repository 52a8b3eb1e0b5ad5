import * as z from 'zod';

const conditions = z.array(
  z.union([z.string(), z.strictObject({ prefix: z.string() })], 'only exact text and prefix are emulated'),
);

export interface EventPattern {
  readonly [member: string]: z.output<typeof conditions> | EventPattern;
}

export const eventPattern: z.ZodType<EventPattern> = z.lazy(() =>
  z.record(z.string(), z.union([conditions, eventPattern])),
);

/** Every member of the pattern must meet one of its conditions. */
export function matches(pattern: EventPattern, event: unknown): boolean {
  return Object.entries(pattern).every(([name, wanted]) => {
    const value: unknown = Object(event)[name];
    if (!Array.isArray(wanted)) return matches(wanted, value);
    return wanted.some((one) =>
      typeof one === 'string' ? one === value : typeof value === 'string' && value.startsWith(one.prefix),
    );
  });
}
