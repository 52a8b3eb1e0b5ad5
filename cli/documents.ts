import { createReadStream } from 'node:fs';
import { type Document, splitDocuments } from '../shared/operations/documents.ts';
import { asTextError } from './errors.ts';

async function* readText(file: string, name: string): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  try {
    for await (const bytes of file === '-' ? process.stdin : createReadStream(file)) {
      yield decoder.decode(bytes, { stream: true });
    }
    yield `${decoder.decode()}\n`;
  } catch (error) {
    throw asTextError(name, error);
  }
}

/** Of a file, or of standard input for `-`. */
export function readDocuments(file: string, name: string): AsyncGenerator<Document[]> {
  return splitDocuments(readText(file, name), name);
}
