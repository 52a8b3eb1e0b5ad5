import type { CompiledSync } from '../../../engine/connector.ts';
import { type Failed, failed } from '../../../engine/failure.ts';
import type { TargetSchema } from '../../../engine/target.ts';
import type { MappingProblem } from '../../../mapping/mapping.ts';
import type { Fields, ScalarKind, Value } from '../../../mapping/shape.ts';
import { didYouMean } from '../../../mapping/suggest.ts';
import type { Collection } from '../entity.ts';
import type { Members, Model } from '../model.ts';
import { KEY_FIELD, reltioTo, typeUriOf } from '../settings.ts';
import { findUnknownEach, findUnknownType, membersAt } from '../view.ts';
import { convertValue, EXPECTED } from './values.ts';

/** Where a field goes, such as `Phone[2].Number`. */
export interface Place {
  readonly field: string;
  /** From the entity down, each with its number: `Phone[2]`, `Number[1]`. */
  readonly steps: readonly string[];
  /** Such as `Phone.Number`. */
  readonly path: string;
  readonly kind: ScalarKind;
  readonly isConstant: boolean;
  readonly isInReference: boolean;
}

/** A relation's own dates, which are no attributes. */
export const DATE_FIELDS = { startDate: 'meta.startDate', endDate: 'meta.endDate' };

const STEP = /^([\w-]+)(?:\[([1-9]\d?)\])?$/;

export function nameOfStep(step: string): string {
  return step.slice(0, step.indexOf('['));
}

/** How a sync's fields fit the tenant's model. */
export class Layout implements TargetSchema {
  readonly collection: Collection;
  readonly typeName: string;
  readonly typeUri: string;
  readonly each: readonly string[];
  readonly members: Members | undefined;
  readonly problems: readonly MappingProblem[];
  readonly constants: Fields;
  readonly #sync: CompiledSync;
  /** Each with its place, or with why it has none. Hooks can bring fields that the config does not name. */
  readonly #places = new Map<string, Place | string>();

  constructor(sync: CompiledSync, model: Model) {
    const { entityType = '', relationType, each } = reltioTo.parse(sync.to);
    this.#sync = sync;
    this.collection = relationType ? 'relations' : 'entities';
    this.typeName = relationType ?? entityType;
    this.typeUri = typeUriOf(sync.to);
    this.constants = Object.fromEntries(
      Object.entries(sync.fields).flatMap(([field, rule]) =>
        typeof rule === 'object' ? [[field, rule.value]] : [],
      ),
    );
    this.each = each ? [each] : [];
    this.members = model.get(this.typeUri)?.();
    if (!this.members) this.problems = [findUnknownType(this, model)];
    else if (!membersAt(this.members, this.each)) this.problems = [findUnknownEach(this, this.members)];
    else this.problems = this.#findFieldProblems();
  }

  readonly convert: TargetSchema['convert'] = (fields) => {
    const converted: Record<string, Value> = {};
    for (const [field, value] of Object.entries(fields)) {
      const place = this.#placeOf(field);
      if (typeof place === 'string') return refuse(field, 'UNKNOWN_ATTRIBUTE', place);
      const result = convertValue(value, place.kind);
      if (result === undefined) return refuse(field, 'WRONG_TYPE', `${field} takes ${EXPECTED[place.kind]}.`);
      converted[field] = result;
    }
    return { status: 'converted', fields: converted };
  };

  /** Those of the mapped fields and of a record's others that are attributes. */
  placesFor(record: Fields = {}): Place[] {
    return Object.keys({ ...this.#sync.fields, ...record })
      .map((field) => this.#placeOf(field))
      .filter((place): place is Place => typeof place !== 'string' && place.steps.length > 0);
  }

  #findFieldProblems(): MappingProblem[] {
    const firsts = new Map<string, string>();
    return Object.entries(this.#sync.fields).flatMap(([field, rule]) => {
      const place = this.#placeOf(field);
      if (typeof place === 'string') return { field, message: place };
      const spot = place.steps.join('.') || field;
      const first = firsts.get(spot);
      if (first) return { field, message: `${field} is the same value as ${first}. Keep one.` };
      firsts.set(spot, field);
      const isWrong = typeof rule === 'object' && convertValue(rule.value, place.kind) === undefined;
      return isWrong ? { field, message: `${field} takes ${EXPECTED[place.kind]}.` } : [];
    });
  }

  #placeOf(field: string): Place | string {
    const place = this.#places.get(field) ?? this.#locate(field);
    this.#places.set(field, place);
    return place;
  }

  #locate(field: string): Place | string {
    const isConstant = Object.hasOwn(this.constants, field);
    const outside = { field, steps: [], path: '', isConstant, isInReference: false };
    if (field === KEY_FIELD && this.#sync.keyField) return { ...outside, kind: 'text' };
    if (this.collection === 'relations' && Object.values(DATE_FIELDS).includes(field))
      return { ...outside, kind: 'datetime' };

    const written = [...this.each, ...field.split('.')];
    const steps: string[] = [];
    let members = this.members;
    let isInReference = false;
    for (const [depth, step] of written.entries()) {
      const [, name, number = 1] = STEP.exec(step) ?? [];
      if (!name) return `${field} is not a path such as LastName, Email.Email or Phone[1].Number.`;
      const type = members?.get(name);
      steps.push(`${name}[${number}]`);
      const path = steps.map(nameOfStep).join('.');
      if (!type)
        return `${this.typeName} has no attribute ${path}.${didYouMean(name, members?.keys() ?? [])}`;
      if (type.isReference && depth > 0)
        return `${path} is a reference within a value, which cannot be written.`;
      if (type.listsNoMembers)
        return `The tenant's model lists no members of ${path}, so their names cannot be checked.`;
      if (type.kind !== 'group' && depth === written.length - 1)
        return { field, steps, path, kind: type.kind, isConstant, isInReference };
      isInReference ||= type.isReference === true;
      members = type.kind === 'group' ? type.members() : undefined;
    }
    return `${field} has members. Name one of them, such as ${field}.${members?.keys().next().value}.`;
  }
}

function refuse(field: string, code: string, message: string): Failed {
  return failed({ kind: 'permanent', code, field, message });
}
