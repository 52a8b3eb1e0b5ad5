import { distance } from 'fastest-levenshtein';

/** The known name that `name` is most likely a slip for, if any is close. */
export function nearestName(name: string, known: Iterable<string>): string | undefined {
  let nearest: string | undefined;
  let least = Math.max(2, Math.floor(name.length / 4)) + 1;
  for (const candidate of known) {
    const edits = distance(name.toLowerCase(), candidate.toLowerCase());
    if (edits < least && edits < name.length) [nearest, least] = [candidate, edits];
  }
  return nearest;
}

/** A sentence to append to an error about an unknown name; empty when nothing is close. */
export function didYouMean(name: string, known: Iterable<string>): string {
  const nearest = nearestName(name, known);
  return nearest === undefined ? '' : ` Did you mean ${nearest}?`;
}
