import { anyOf, type Context, firstOf, resolveAttribute, resolveSimple } from './attributes.ts';
import { type Cel, comparable, type Kind, loose } from './cel.ts';
import { ImportError } from './json-file.ts';
import { argumentsOf, type Call, type FilterSyntax, parseFilter } from './syntax.ts';

export function equality(value: Cel, kind: Kind, isEqual: boolean, constant: string, context: Context): Cel {
  const { operand, literals } = comparable(value, kind, [constant], context.doubt);
  return loose(`${operand} ${isEqual ? '==' : '!='} ${literals[0]}`);
}

function translateTerm(call: Call, context: Context): string {
  const name = call.name.toLowerCase();
  switch (name) {
    case 'equals':
    case 'notequals': {
      const [uri = '', constant = ''] = argumentsOf(call, 2);
      const { root, path, kind } = resolveSimple(uri, context);
      return equality(firstOf(root, path), kind, name === 'equals', constant, context).text;
    }
    case 'in':
    case 'notin': {
      const [uri = '', ...constants] = argumentsOf(call, 2, Infinity);
      const { root, path, kind } = resolveSimple(uri, context);
      return anyOf(root, path, (value) => {
        const { operand, literals } = comparable(value, kind, constants, context.doubt);
        const isListed = loose(`${operand} in [${literals.join(', ')}]`);
        return name === 'in' ? isListed : loose(`!${isListed}`);
      }).text;
    }
    case 'isempty':
    case 'isnotempty': {
      const [uri = ''] = argumentsOf(call, 1);
      const { root, path } = resolveAttribute(uri, context);
      return `${name === 'isempty' ? '!' : ''}${anyOf(root, path)}`;
    }
    default:
      throw new ImportError(`The connector has no filter ${call.name}().`);
  }
}

function translate(filter: FilterSyntax, context: Context, isInAnd = false): string {
  if (filter.is === 'term') return translateTerm(filter.call, context);
  if (filter.is === 'group') return translate(filter.inner, context, isInAnd);
  if (filter.is === 'and') return filter.terms.map((term) => translate(term, context, true)).join(' && ');
  if (filter.terms.some(({ is }) => is === 'and'))
    context.doubt('The connector does not document whether AND or OR comes first. AND was taken first.');
  const alternatives = filter.terms.map((term) => translate(term, context)).join(' || ');
  return isInAnd ? `(${alternatives})` : alternatives;
}

/** A filter of `to_salesforce`, as CEL. */
export function translateFilter(text: string, context: Context): string {
  return translate(parseFilter(text), context);
}
