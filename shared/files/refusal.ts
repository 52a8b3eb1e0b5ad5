import type { Reason } from '../engine/failure.ts';

/** The whole file cannot be used. The message names the cause and the remedy. */
export class FileRefusal extends Error {
  override readonly name = 'FileRefusal';
  readonly reason: Reason;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = { code, message };
  }
}
