import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { FailureError } from '../engine/failure.ts';
import { checkExpansion, checkFileSize, LIMITS } from './limits.ts';
import { joined, peek } from './peek.ts';
import { FileRefusal } from './refusal.ts';

export type Bytes = AsyncIterable<Uint8Array>;

/** Gives the text of the secret with the private key. Asked only for an encrypted file. Throws a `FailureError`. */
export type PgpSecret = () => Promise<string>;

/** By a file's first bytes, in Latin-1. No binary start of a PGP message can begin UTF-8 text. */
const SIGNATURES = {
  gzip: (start: string) => start.startsWith('\x1f\x8b'),
  zip: (start: string) => ['PK\x03\x04', 'PK\x05\x06', 'PK\x07\x08'].includes(start.slice(0, 4)),
  PGP: (start: string) => /^[\x84-\x86\x8c\x90\xa3\xa8\xc1]/.test(start),
  'armoured PGP': (start: string) => /^(\xef\xbb\xbf)?\s*-----BEGIN PGP /.test(start),
};
type Wrapping = keyof typeof SIGNATURES;
const WRAPPINGS = Object.keys(SIGNATURES) as Wrapping[];

async function* gunzip(bytes: Bytes): Bytes {
  const inflater = createGunzip({ chunkSize: 2 ** 16 });
  const feeding = pipeline(Readable.from(bytes, { objectMode: false }), inflater);
  // Its failure reaches the inflater's reader too.
  feeding.catch(() => undefined);
  yield* inflater;
  await feeding;
}

async function* open(wrapping: Wrapping, bytes: Bytes, secret: PgpSecret): Bytes {
  if (wrapping === 'gzip') yield* gunzip(bytes);
  else if (wrapping === 'zip') yield* (await import('./zip.ts')).unzip(bytes);
  else yield* (await import('./pgp.ts')).decrypt(bytes, wrapping === 'armoured PGP', secret);
}

/** Tells a damaged wrapping from a failure of what feeds it, such as a lost connection. */
async function* openChecked(wrapping: Wrapping, bytes: Bytes, secret: PgpSecret): Bytes {
  const outside: unknown[] = [];
  let hasEnded = false;
  async function* watched(): Bytes {
    try {
      yield* bytes;
      hasEnded = true;
    } catch (error) {
      outside.push(error);
      throw error;
    }
  }
  try {
    yield* open(wrapping, watched(), secret);
    // An outer wrapping is verified only at its end.
    if (!hasEnded) throw new Error('The wrapping ended before its input did.');
  } catch (cause) {
    if (outside.length > 0) throw outside[0];
    const isOfMachine = cause instanceof Error && 'syscall' in cause;
    if (cause instanceof FileRefusal || cause instanceof FailureError || isOfMachine) throw cause;
    throw new FileRefusal('DAMAGED', `The ${wrapping} file is cut off or altered. Send it again.`, { cause });
  }
}

async function* measured(bytes: Bytes, check: (total: number) => void): Bytes {
  let total = 0;
  for await (const chunk of bytes) {
    total += chunk.length;
    check(total);
    yield chunk;
  }
}

/**
 * Takes off zip, gzip and PGP, in any order and whatever the file is called. Damage may show only at the
 * end, so nothing that this gives can be trusted before then.
 */
export async function* unwrap(file: Bytes, secret: PgpSecret): AsyncGenerator<Uint8Array> {
  let fileBytes = 0;
  let bytes = measured(file, (total) => {
    fileBytes = total;
    checkFileSize(total);
  });
  for (let depth = 0; ; depth++) {
    const { head, rest } = await peek(bytes, 64);
    const first = Buffer.concat(head);
    const wrapping = WRAPPINGS.find((name) => SIGNATURES[name](first.toString('latin1', 0, 64)));
    if (!wrapping) return yield* joined<Uint8Array>(first, rest);
    if (depth === LIMITS.wrappings) {
      const fault = `The file is compressed or encrypted more than ${LIMITS.wrappings} times over.`;
      throw new FileRefusal('TOO_DEEP', `${fault} Compress it once and encrypt it once.`);
    }
    const opened = openChecked(wrapping, joined<Uint8Array>(first, rest), secret);
    bytes = measured(opened, (total) => checkExpansion(fileBytes, total));
  }
}
