import { FileRefusal } from './refusal.ts';

const MIB = 2 ** 20;

export const LIMITS = {
  /** As uploaded. */
  fileBytes: 2048 * MIB,
  /** Once decrypted and unpacked. */
  textBytes: 4096 * MIB,
  /** Of unpacked to uploaded size, for text past `freeBytes`. Real exports reach about 20. */
  expansion: 200,
  freeBytes: 16 * MIB,
  wrappings: 3,
  rows: 20_000_000,
  /** Of one row, with the columns that nothing reads. */
  rowBytes: MIB,
  /** Rows above the header. */
  titleRows: 20,
} as const;

export function overLimit(fault: string): FileRefusal {
  return new FileRefusal('TOO_LARGE', `${fault} Split it into several files.`);
}

export function checkFileSize(bytes: number): void {
  if (bytes > LIMITS.fileBytes) throw overLimit(`The file is larger than ${LIMITS.fileBytes / MIB} MiB.`);
}

export function checkExpansion(fileBytes: number, unpackedBytes: number): void {
  if (unpackedBytes > LIMITS.textBytes)
    throw overLimit(`The file unpacks to more than ${LIMITS.textBytes / MIB} MiB.`);
  if (unpackedBytes > Math.max(LIMITS.freeBytes, fileBytes * LIMITS.expansion)) {
    const fault = `The file unpacks to more than ${LIMITS.expansion} times its size.`;
    throw new FileRefusal('TOO_LARGE', `${fault} If that is right, send it uncompressed.`);
  }
}

export function rowTooLong(line: number): FileRefusal {
  const fault = `The row at line ${line} is longer than ${LIMITS.rowBytes / MIB} MiB.`;
  return new FileRefusal('ROW_TOO_LONG', `${fault} Look there for a quote that is not closed.`);
}
