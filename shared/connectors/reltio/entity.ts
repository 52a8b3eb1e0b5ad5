import * as z from 'zod';
import { MalformedInput } from '../../engine/source.ts';
import { type Attributes, parseAttributes } from './attributes.ts';

const time = z.union([z.number(), z.string()]).nullish();

export const crosswalksSchema = z.array(
  z.object({
    type: z.string(),
    value: z.union([z.string(), z.number().transform(String)]),
    sourceTable: z.string().nullish(),
    createDate: time,
    updateDate: time,
    deleteDate: time,
    /** The URIs of the values that it contributes. */
    attributes: z.array(z.string()).nullish(),
  }),
);
export type Crosswalk = z.output<typeof crosswalksSchema>[number];

const text = z.string().nullish();
const texts = z.array(z.string()).nullish();

const entitySchema = z.object({
  uri: text,
  URI: text,
  type: z.string(),
  label: text,
  createdBy: text,
  updatedBy: text,
  createdTime: time,
  updatedTime: time,
  startDate: time,
  endDate: time,
  tags: texts,
  roles: texts,
  attributes: z.unknown().optional(),
  crosswalks: crosswalksSchema.nullish(),
});

export interface Entity
  extends Omit<z.output<typeof entitySchema>, 'uri' | 'URI' | 'attributes' | 'crosswalks'> {
  readonly id: string;
  readonly attributes: Attributes;
  readonly crosswalks: readonly Crosswalk[];
}

/** The id in `entities/ID`. It goes into URLs and ledger keys, so its alphabet is checked. */
export function idOf(uri: unknown): string | undefined {
  return typeof uri === 'string' ? /^entities\/(\w[\w.~-]{0,127})$/.exec(uri)?.[1] : undefined;
}

export function epochMs(when: string | number): number {
  return typeof when === 'number' || /^-?\d{9,}$/.test(when) ? Number(when) : Date.parse(when);
}

/** A date that cannot be read proves nothing. */
export function hasPassed(when: unknown): boolean {
  return (typeof when === 'string' || typeof when === 'number') && epochMs(when) <= Date.now();
}

export function isLive(crosswalk: Crosswalk): boolean {
  return !hasPassed(crosswalk.deleteDate);
}

export function parseEntity(json: unknown): Entity {
  const parsed = entitySchema.safeParse(json);
  if (!parsed.success) {
    const place = parsed.error.issues[0]?.path.join('.');
    throw new MalformedInput(
      place ? `The entity's ${place} is missing or wrong.` : 'An entity is a JSON object.',
    );
  }
  const { uri, URI, attributes, crosswalks, ...rest } = parsed.data;
  const id = idOf(uri ?? URI);
  if (id === undefined) throw new MalformedInput('The entity has no uri of the form entities/ID.');
  return { ...rest, id, attributes: parseAttributes(attributes ?? {}), crosswalks: crosswalks ?? [] };
}
