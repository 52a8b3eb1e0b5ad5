export type Path = readonly PropertyKey[];

/** A problem that has not yet been given its place in the file. */
export interface Finding {
  readonly path: Path;
  readonly message: string;
}

export interface ConfigProblem {
  readonly line: number;
  readonly column: number;
  /** Such as `syncs.contacts.mode`. Empty for a problem of the whole file. */
  readonly key: string;
  readonly message: string;
}

/** The file's own text is quoted in messages, and must not drive the terminal or hide in it. */
function visible(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\u00a0]/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`);
}

export class ConfigError extends Error {
  override readonly name = 'ConfigError';
  readonly problems: readonly ConfigProblem[];

  constructor(fileName: string, problems: readonly ConfigProblem[], options?: ErrorOptions) {
    const sorted = problems.toSorted((one, other) => one.line - other.line || one.column - other.column);
    const lines = sorted.map(
      ({ line, key, message }) => `${fileName}:${line}: ${key && `${key}: `}${message}`,
    );
    super(lines.map(visible).join('\n'), options);
    this.problems = sorted;
  }
}

export function wholeFileError(fileName: string, message: string, cause?: unknown): ConfigError {
  return new ConfigError(fileName, [{ line: 1, column: 1, key: '', message }], { cause });
}

export function isSection(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The keys and values of a section; none for anything else. */
export function entriesOf(value: unknown): [string, unknown][] {
  return isSection(value) ? Object.entries(value) : [];
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>(
    (value, key) => (value && Object.hasOwn(value, key) ? Reflect.get(Object(value), key) : undefined),
    root,
  );
}

/** Whether an expression belongs here: `syncs.NAME.filter` or `syncs.NAME.fields.FIELD`. */
export function holdsExpression(path: Path): boolean {
  return (
    path[0] === 'syncs' &&
    (path[2] === 'filter' ? path.length === 3 : path[2] === 'fields' && path.length === 4)
  );
}

export const QUOTING_ADVICE = 'Put the whole expression in double quotes, or on the next line after >-';
