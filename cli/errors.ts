export const EXIT = { finding: 1, wrongUse: 2 } as const;

/** An expected way for a command to end. Its lines are printed, with no stack trace. */
export class CommandError extends Error {
  readonly exitCode: number;
  readonly lines: readonly string[];

  constructor(exitCode: number, lines: readonly string[]) {
    super(lines.join('\n'));
    this.exitCode = exitCode;
    this.lines = lines;
  }
}

export function finding(...lines: string[]): CommandError {
  return new CommandError(EXIT.finding, lines);
}

export function wrongUse(...lines: string[]): CommandError {
  return new CommandError(EXIT.wrongUse, lines);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message || error.name : String(error);
}

const FILE_FAULTS: ReadonlyMap<unknown, string> = new Map([
  ['ENOENT', 'There is no such file or folder.'],
  ['EISDIR', 'This is a folder, not a file.'],
  ['EACCES', 'Permission is denied.'],
]);

/** Words a failure of the file system as wrong use, and leaves any other error as it is. */
export function asFileError(file: string, error: unknown): unknown {
  if (!(error instanceof Error && 'syscall' in error && 'code' in error)) return error;
  return wrongUse(`${file}: ${FILE_FAULTS.get(error.code) ?? error.message}`);
}

/** For a file that is read through a `TextDecoder`, which refuses bytes with a `TypeError`. */
export function asTextError(file: string, error: unknown): unknown {
  if (!(error instanceof TypeError)) return asFileError(file, error);
  return finding(`${file}: The file is not UTF-8 text. Save it as UTF-8 (in PowerShell: -Encoding utf8).`);
}
