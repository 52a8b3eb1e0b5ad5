import type { S3Client } from '@aws-sdk/client-s3';
import { FailureError } from '../../engine/failure.ts';

const EXISTS = 412;
/** Another put to the same name is under way. */
const CONFLICT = 409;
const THROTTLED = 429;

/** A bucket's files, each written once or never. */
export class Files {
  readonly #s3: S3Client;
  readonly #bucket: string;

  constructor(s3: S3Client, bucket: string) {
    this.#s3 = s3;
    this.#bucket = bucket;
  }

  /** Writes the file unless its name is taken, and says whether the file of that name has any content. */
  async putOnce(name: string, text: string, contentType: string, deadline: number): Promise<boolean> {
    const { HeadObjectCommand, PutObjectCommand, S3ServiceException } = await import('@aws-sdk/client-s3');
    const statusOf = (error: unknown) =>
      error instanceof S3ServiceException ? error.$metadata.httpStatusCode : undefined;
    const file = { Bucket: this.#bucket, Key: name };
    const options = { abortSignal: AbortSignal.timeout(Math.max(0, Math.floor(deadline - Date.now()))) };
    const put = new PutObjectCommand({
      ...file,
      Body: Buffer.from(text),
      ContentType: contentType,
      IfNoneMatch: '*',
    });
    try {
      return await this.#s3.send(put, options).then(
        () => text !== '',
        async (error: unknown) => {
          if (statusOf(error) !== EXISTS) throw error;
          const { ContentLength = 0 } = await this.#s3.send(new HeadObjectCommand(file), options);
          return ContentLength > 0;
        },
      );
    } catch (error) {
      throw this.#failure(statusOf(error) ?? 500, error instanceof Error ? error.name : 'no answer');
    }
  }

  /** Even a refusal is uncertain: the SDK may have tried before, and had no answer. */
  #failure(status: number, why: string): FailureError {
    if (status >= 500 || status === CONFLICT || status === THROTTLED || why === 'RequestTimeout')
      return new FailureError({
        kind: 'outage',
        code: 'UNAVAILABLE',
        message: `S3 did not confirm a file (${why}).`,
        uncertain: true,
      });
    const remedy =
      "Check that it exists in the stack's region, and that its policy and its key admit the function.";
    const message = `S3 refused a file for the bucket ${this.#bucket} (${why}). ${remedy}`;
    return new FailureError({ kind: 'blocked', code: 'FORBIDDEN', message, uncertain: true });
  }
}
