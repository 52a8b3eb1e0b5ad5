import type { CompiledSync } from '../../engine/connector.ts';
import { isFailed } from '../../engine/failure.ts';
import type { MappingProblem } from '../../mapping/mapping.ts';
import { didYouMean } from '../../mapping/suggest.ts';
import { fold, named, SCRIBE_NAME_FIELD } from './columns.ts';
import type { MarketingCloudTo } from './settings.ts';
import type { Subject } from './subjects.ts';
import { convertValue } from './values.ts';

export function unknownField({ title, fields }: Subject, name: string): string {
  const names = fields.map((field) => field.name);
  return `is unknown. ${title} has no such field, and Marketing Cloud would drop its value.${didYouMean(name, names)}`;
}

/** What stops a sync from writing to its subject, whatever its records hold. */
export function findMisfits(sync: CompiledSync, to: MarketingCloudTo, subject: Subject): MappingProblem[] {
  return [
    ...(subject.problems ?? []),
    ...settingProblems(sync, to, subject),
    ...fieldProblems(sync, to, subject),
    ...policyProblems(sync, subject),
  ];
}

function* settingProblems(
  sync: CompiledSync,
  to: MarketingCloudTo,
  subject: Subject,
): Generator<MappingProblem> {
  const { title, fields } = subject;
  const keys = fields.filter(({ primaryKey }) => primaryKey);
  if (sync.kind !== 'record' || sync.matchOn.length > 0) {
    const message = 'Marketing Cloud finds a record by its key alone. Remove parent, start, end and matchOn.';
    yield { field: 'to', message };
  }
  if (keys.length === 0 && to.operation && to.operation !== 'create')
    yield { field: 'operation', message: `${title} has no primary key, so its rows can only be created.` };
  if (to.object && to.operation === 'create')
    yield { field: 'operation', message: `${to.object} takes upsert or update.` };
  if (to.key && keys.length > 0 && !named(keys, to.key)) {
    const names = keys.map(({ name }) => name).join(', ');
    yield { field: 'key', message: `${to.key} is not in the primary key, which is ${names}.` };
  }
}

function* fieldProblems(
  sync: CompiledSync,
  to: MarketingCloudTo,
  subject: Subject,
): Generator<MappingProblem> {
  const written = [...Object.keys(sync.fields), ...(sync.keyField ? [sync.keyField] : [])];
  for (const field of written)
    if (!named(subject.fields, field)) yield { field, message: `${field} ${unknownField(subject, field)}` };

  // A hook may add the others, an update needs none, and members can be existing subscribers.
  const needsAll = to.operation !== 'update' && to.object !== 'ListSubscriber';
  for (const { name, primaryKey, required, defaultValue } of sync.hooks?.afterMapping ? [] : subject.fields) {
    if (written.some((field) => fold(field) === fold(name))) continue;
    if (name === SCRIBE_NAME_FIELD && subject.isTemplate)
      yield {
        field: 'tableName',
        message: "A template needs tableName, an expression for each record's table.",
      };
    else if (name === 'ListID' && to.object)
      yield { field: 'list', message: 'ListSubscriber needs list, or ListID under fields.' };
    else if (primaryKey)
      yield { field: name, message: `${name} is in the primary key. Map it, or name it as key to fill it.` };
    else if (required && !defaultValue && needsAll)
      yield { field: name, message: `${name} is required by Marketing Cloud. Add it under fields.` };
  }
}

function* policyProblems(sync: CompiledSync, subject: Subject): Generator<MappingProblem> {
  for (const policy of [sync.onDelete, sync.onFilterExit, sync.onEnd, sync.onErase]) {
    for (const [name, value] of typeof policy === 'string' ? [] : Object.entries(policy.set)) {
      const field = named(subject.fields, name);
      const converted = field && convertValue(field, value);
      if (!field) yield { field: name, message: `${name} ${unknownField(subject, name)}` };
      else if (field.primaryKey) yield { field: name, message: `${name} is a key, which no policy can set.` };
      else if (isFailed(converted)) yield { field: name, message: converted.failure.message };
    }
  }
}
