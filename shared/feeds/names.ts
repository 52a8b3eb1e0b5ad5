import { posix } from 'node:path';
import type { Claim } from '../files/claim.ts';
import { type Feed, SUBSCRIBER_LIST } from './settings.ts';

const STAMP = String.raw`\d{4}-\d\d-\d\d(_\d\d(-\d\d-\d\d)?)?`;

export function namesOfFeed({
  kind,
  places,
}: Pick<Feed, 'kind' | 'places'>): Pick<Claim, 'names' | 'pattern'> {
  const folders = places.map(({ folder }) => (folder ? `${folder}/` : ''));
  const anyFolder = folders.map((folder) => folder.replaceAll('.', '\\.')).join('|');
  return {
    names: new RegExp(`^(${anyFolder})${kind}--?${STAMP}\\.csv$`, 'i'),
    pattern: `${folders[0]}${kind}${kind === SUBSCRIBER_LIST ? '--' : '-'}YYYY-MM-DD_HH-MM-SS.csv`,
  };
}

export function channelOf({ places }: Feed, path: string): string | undefined {
  const own = posix.dirname(path).toLowerCase();
  return places.find(({ folder = '.' }) => folder.toLowerCase() === own)?.channel;
}
