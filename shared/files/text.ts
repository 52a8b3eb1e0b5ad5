import { joined, peek } from './peek.ts';
import { FileRefusal } from './refusal.ts';
import type { Bytes } from './unwrap.ts';

const BYTE_ORDER_MARKS: Readonly<Record<string, string>> = { fffe: 'utf-16le', feff: 'utf-16be' };

function notText(fault: string, cause?: unknown): FileRefusal {
  return new FileRefusal('ENCODING', `The file ${fault}. Save it as UTF-8 (in Excel: CSV UTF-8).`, { cause });
}

export async function* decode(bytes: Bytes): AsyncGenerator<string> {
  const { head, rest } = await peek(bytes, 2);
  const first = Buffer.concat(head);
  const decoder = new TextDecoder(BYTE_ORDER_MARKS[first.toString('hex', 0, 2)], { fatal: true });
  const textOf = (chunk?: Uint8Array): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch (cause) {
      throw notText('is not UTF-8, nor UTF-16 with a byte-order mark', cause);
    }
  };
  for await (const chunk of joined<Uint8Array>(first, rest)) {
    const text = textOf(chunk);
    if (text.includes('\0')) throw notText('has a NUL character, as binary files and unmarked UTF-16 do');
    yield text;
  }
  yield textOf();
}
