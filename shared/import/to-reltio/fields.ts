import type { Describe } from '../../connectors/salesforce/describe.ts';
import { readableFields, shapeOf } from '../../connectors/salesforce/source/view.ts';
import { didYouMean } from '../../mapping/suggest.ts';
import { conjunction, isPlain } from '../attributes.ts';
import { type Cel, loose, tight } from '../cel.ts';
import { ImportError } from '../json-file.ts';
import { argumentsOf, type Call } from '../syntax.ts';
import { equality, firstAmong, type Operand, type Vocabulary } from '../vocabulary.ts';

function onlyToSalesforce(name: string): never {
  throw new ImportError(`${name}() works only from Reltio to Salesforce.`);
}

/** A saved describe gives the field's type, and its name's case, which Salesforce ignores and CEL does not. */
function readField(written: string, describe: Describe | undefined): Operand {
  if (/^\w+(\.\w+)+$/.test(written))
    throw new ImportError(
      `${written} is a field of another record, which cannot be read. Use a formula field.`,
    );
  if (!isPlain(written)) throw new ImportError(`${written} is not the API name of a field.`);
  if (!describe) return { first: tight(written), kind: undefined };

  const fields = readableFields(describe);
  const name = fields.keys().find((one) => one.toLowerCase() === written.toLowerCase());
  if (!name) {
    const advice = didYouMean(written, fields.keys());
    throw new ImportError(`The saved ${describe.name} has no field ${written} that can be read.${advice}`);
  }
  const record = shapeOf(fields);
  const kind = record.kind === 'group' ? record.member(name)?.kind : undefined;
  // The connector reads a multi-select picklist as one text.
  if (kind === 'list' || kind === 'group') return { first: tight(`${name}.join(';')`), kind: 'text' };
  return { first: tight(name), kind };
}

/** In `to_reltio`, names are the fields of one record. */
export function fieldVocabulary(describe: Describe | undefined, doubt: Vocabulary['doubt']): Vocabulary {
  const operand = (name: string) => readField(name, describe);

  function testOf(call: Call): Cel {
    if (/lookup$/i.test(call.name)) onlyToSalesforce(call.name);
    const [name = '', constant = ''] = argumentsOf(call, 2);
    doubt(
      `${call.name}() was read as a condition for the value. The connector may give true or false instead.`,
    );
    return equality(operand(name), !/^not/i.test(call.name), constant, doubt);
  }

  return {
    doubt,
    operand,
    uri: () => onlyToSalesforce('uri'),
    any(name, test) {
      const { first, kind } = operand(name);
      return test?.(first, kind) ?? tight(`has(${first})`);
    },
    select(names, conditions, asCode) {
      if (asCode) onlyToSalesforce('lookupCode');
      const guard = conjunction(conditions.map(testOf)).text;
      const positions = names.map(operand).map(({ first, kind }) => ({
        first: guard ? loose(`${guard} ? ${first} : null`) : first,
        kind,
      }));
      const [only] = positions;
      if (only && positions.length === 1) return { ...only, positions };
      doubt('An empty field of source() was taken to keep its place for get(), and otherwise to be skipped.');
      const list = () => tight(`[${positions.map(({ first }) => first.text).join(', ')}].filter(v, has(v))`);
      return { ...firstAmong(positions), list, positions };
    },
  };
}
