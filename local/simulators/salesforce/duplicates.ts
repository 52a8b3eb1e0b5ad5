import { RecordRefusal } from './errors.ts';
import type { Org } from './org.ts';
import { type ApiRequest, fieldToRead, hasDuplicateOption, present } from './request.ts';
import type { Pending } from './save.ts';
import { comparable, type Row, type Values } from './schema.ts';
import type { Table } from './table.ts';

class DuplicatesDetected extends RecordRefusal {
  readonly table: Table;
  readonly matches: readonly Row[];

  constructor(table: Table, matches: readonly Row[]) {
    super('DUPLICATES_DETECTED', 'Use one of these records?');
    this.table = table;
    this.matches = matches;
  }
}

function unknownRuleField(name: string): never {
  throw new Error(`The duplicate rule names a field that its object lacks: ${name}`);
}

export function checkDuplicateRule(
  org: Org,
  table: Table,
  { old, row }: Pending,
  savesDespiteAlert: boolean,
): void {
  const rule = org.duplicateRule;
  if (!rule || org.table(rule.object) !== table) return;
  if (rule.action === 'alert' && savesDespiteAlert) return;
  const fields = rule.fields.map((name) => table.field(name) ?? unknownRuleField(name));
  const isMatch = (other: Readonly<Values>) =>
    fields.every((field) => comparable(field, other[field.name]) === comparable(field, row[field.name]));
  const [first] = fields;
  if (!first || (old && isMatch(old)) || fields.some(({ name }) => row[name] === null)) return;
  const matches = table.findLive(first, row[first.name]).filter(isMatch);
  if (matches.length > 0) throw new DuplicatesDetected(table, matches);
}

/** What the error of a duplicate rule adds to any other. The matches' ids come without being asked for. */
export function duplicateDetails(request: ApiRequest, refusal: RecordRefusal): object | undefined {
  if (!(refusal instanceof DuplicatesDetected)) return undefined;
  const { call } = request;
  const { table, matches } = refusal;
  const fields = hasDuplicateOption(request, 'includeRecordDetails')
    ? table.visibleFields(call.user)
    : [fieldToRead(call, table, 'Id')];
  const matchResult = {
    entityType: table.name,
    errors: [],
    matchEngine: 'ExactMatchEngine',
    matchRecords: matches.map((row) => ({
      additionalInformation: [],
      fieldDiffs: [],
      matchConfidence: 100,
      record: present(request, table, row, fields),
    })),
    rule: 'Matching_Rule',
    size: matches.length,
    success: true,
  };
  return {
    [call.org.switches.duplicateResultIsMisspelt ? 'duplicateResut' : 'duplicateResult']: {
      allowSave: call.org.duplicateRule?.action === 'alert',
      duplicateRule: 'Duplicate_Rule',
      duplicateRuleEntityType: table.name,
      errorMessage: refusal.error.message,
      matchResults: [matchResult],
    },
  };
}
