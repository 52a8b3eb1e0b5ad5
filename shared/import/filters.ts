import { comparable, loose } from './cel.ts';
import { ImportError } from './json-file.ts';
import { argumentsOf, type Call, type FilterSyntax, parseFilter } from './syntax.ts';
import { equality, type Vocabulary } from './vocabulary.ts';

function translateTerm(call: Call, vocabulary: Vocabulary): string {
  const name = call.name.toLowerCase();
  switch (name) {
    case 'equals':
    case 'notequals': {
      const [subject = '', constant = ''] = argumentsOf(call, 2);
      return equality(vocabulary.operand(subject), name === 'equals', constant, vocabulary.doubt).text;
    }
    case 'in':
    case 'notin': {
      const [subject = '', ...constants] = argumentsOf(call, 2, Infinity);
      return vocabulary.any(subject, (value, kind) => {
        const { operand, literals } = comparable(value, kind, constants, vocabulary.doubt);
        const isListed = loose(`${operand} in [${literals.join(', ')}]`);
        return name === 'in' ? isListed : loose(`!${isListed}`);
      }).text;
    }
    case 'isempty':
    case 'isnotempty': {
      const [subject = ''] = argumentsOf(call, 1);
      return `${name === 'isempty' ? '!' : ''}${vocabulary.any(subject)}`;
    }
    default:
      throw new ImportError(`The connector has no filter ${call.name}().`);
  }
}

function translate(filter: FilterSyntax, vocabulary: Vocabulary, isInAnd = false): string {
  if (filter.is === 'term') return translateTerm(filter.call, vocabulary);
  if (filter.is === 'group') return translate(filter.inner, vocabulary, isInAnd);
  if (filter.is === 'and') return filter.terms.map((term) => translate(term, vocabulary, true)).join(' && ');
  if (filter.terms.some(({ is }) => is === 'and'))
    vocabulary.doubt('The connector does not document whether AND or OR comes first. AND was taken first.');
  const alternatives = filter.terms.map((term) => translate(term, vocabulary)).join(' || ');
  return isInAnd ? `(${alternatives})` : alternatives;
}

export function translateFilter(text: string, vocabulary: Vocabulary): string {
  return translate(parseFilter(text), vocabulary);
}
