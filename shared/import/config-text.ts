import { stripVTControlCharacters } from 'node:util';
import { Document, isMap, isScalar, visit } from 'yaml';
import { CLOSED_FILTER, type DraftSync } from './draft.ts';

const HEADER = ` Imported from Reltio's Salesforce connector. The report beside this file lists what differs.
 Every sync starts in shadow mode, and writes nothing until you set it live: see docs/migrating.md.`;

const ON_ONE_LINE = ['from', 'to', 'parent', 'start', 'end'];

/** A description must not break out of its comment. */
const asComment = (text: string) =>
  ` ${stripVTControlCharacters(text)
    .replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ')
    .trim()}`;

function commentOn({ comment, origin, leftOut, settings }: DraftSync): string {
  const lines = [
    `${comment} (line ${origin.place.line} of the mapping)`,
    leftOut.length > 0 ? `TO DO: these fields were left out: ${leftOut.join(', ')}` : [],
    settings.filter === CLOSED_FILTER ? 'TO DO: the filter could not be carried over, so nothing passes' : [],
  ];
  return lines.flat().map(asComment).join('\n');
}

/** `config` is the file's content, and `syncs` are the drafts of its syncs. */
export function toConfigText(config: object, syncs: readonly DraftSync[]): string {
  const document = new Document(config, { aliasDuplicateObjects: false });
  const byName = new Map(syncs.map((sync) => [sync.name, sync]));
  document.commentBefore = HEADER;
  visit(document, {
    Pair(position, { key, value }, ancestors) {
      if (!isScalar(key) || !isMap(value)) return;
      // The ancestors are the document, its map, and then a pair and a map for each level.
      const level = ancestors.length / 2;
      const sync = level === 2 && value.has('from') ? byName.get(String(key.value)) : undefined;
      if (sync) key.commentBefore = commentOn(sync);
      key.spaceBefore = level === 1 || (sync !== undefined && position !== 0);
      value.flow = level > 3 || (level === 3 && ON_ONE_LINE.includes(String(key.value)));
    },
  });
  return document.toString({ lineWidth: 0 });
}
