import * as z from 'zod';
import type { CompiledSync, Schemas } from '../../engine/connector.ts';
import { isFailed } from '../../engine/failure.ts';
import type { TargetSchema } from '../../engine/target.ts';
import type { Fields } from '../../mapping/shape.ts';
import { fold, SCRIBE_NAME_FIELD } from './columns.ts';
import { findMisfits, unknownField } from './fit.ts';
import { holdsCasedKey, spellSafely } from './key-spelling.ts';
import { type MarketingCloudTo, marketingCloudTo } from './settings.ts';
import { type Subject, subjectOf } from './subjects.ts';
import { convertValue, isAddress, refuse } from './values.ts';

/** Converted values: the text to send, or null to clear. */
export type Values = Readonly<Record<string, string | null>>;

/** How one sync's records lie in Marketing Cloud. */
export interface Layout extends TargetSchema {
  readonly to: MarketingCloudTo;
  readonly subject: Subject;
  /** The fields that make a record's id. Empty when records can only be added. */
  readonly keys: readonly string[];
  /** Two ids that are meant to differ may differ by letter case alone. */
  readonly keysCanCollide: boolean;
  identify(fields: Fields): string;
  /** The key values that an id was made from. */
  keyOf(id: string): Record<string, string>;
  /** Equal for the ids that are meant for one record: addresses and table names count in any case. */
  canonical(id: string): string;
}

const idParts = z.array(z.string());

/** Undefined when `schemas` does not cover the sync. */
export function layoutFor(sync: CompiledSync, schemas: Schemas): Layout | undefined {
  const to = marketingCloudTo.parse(sync.to);
  const subject = subjectOf(to, schemas);
  if (!subject) return undefined;
  const byName = new Map(subject.fields.map((field) => [fold(field.name), field]));
  const keys = subject.fields.filter(({ primaryKey }) => primaryKey).map(({ name }) => name);
  // A sendable table's link to its subscribers has to be spelt as their keys are.
  const isLink = (name: string) => fold(name) === fold(subject.table?.sendable?.field ?? '');
  const speltSafely = subject.fields.filter(
    ({ name, type, primaryKey }) =>
      !to.exactKeys &&
      type === 'Text' &&
      name !== SCRIBE_NAME_FIELD &&
      (primaryKey || isLink(name)) &&
      holdsCasedKey(sync, name),
  );

  const convert: TargetSchema['convert'] = (record) => {
    const fields: Record<string, string | null> = {};
    for (const [name, given] of Object.entries(record)) {
      const field = byName.get(fold(name));
      if (!field) return refuse(name, 'UNKNOWN_FIELD', unknownField(subject, name));
      const isSourceKey = typeof given === 'string' && speltSafely.includes(field);
      const value = convertValue(field, isSourceKey ? spellSafely(given) : given);
      if (isFailed(value)) return value;
      if (value !== undefined) fields[field.name] = value;
    }
    return { status: 'converted', fields };
  };
  const join = (parts: readonly string[]) => (parts.length === 1 ? parts.join() : JSON.stringify(parts));
  const split = (id: string) => (keys.length === 1 ? [id] : idParts.parse(JSON.parse(id)));
  const isCaseless = (part: string, index: number) => isAddress(part) || keys[index] === SCRIBE_NAME_FIELD;

  return {
    to,
    subject,
    keys,
    keysCanCollide: keys.length > 0 && !speltSafely.some(({ primaryKey }) => primaryKey),
    problems: findMisfits(sync, to, subject),
    warnings: subject.warnings ?? [],
    convert,
    identify: (fields) => join(keys.map((name) => String(fields[name] ?? ''))),
    keyOf: (id) => Object.fromEntries(split(id).map((part, index) => [keys[index], part])),
    canonical: (id) => join(split(id).map((part, index) => (isCaseless(part, index) ? fold(part) : part))),
  };
}
