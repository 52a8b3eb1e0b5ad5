import { PutObjectCommand, type S3Client } from '@aws-sdk/client-s3';
import type { Incoming } from './queues.ts';
import { DEAD_LETTER_PREFIX } from './resources.ts';
import type { Telemetry } from './telemetry.ts';

/** Keeps messages that cannot be read, whole and for good. They name no key, so the ledger cannot. */
export class DeadLetters {
  readonly #client: S3Client;
  readonly #bucket: string;
  readonly #telemetry: Telemetry;

  constructor(client: S3Client, bucket: string, telemetry: Telemetry) {
    this.#client = client;
    this.#bucket = bucket;
    this.#telemetry = telemetry;
  }

  async keep(connection: string, { id, body, attributes, sentAt }: Incoming, reason: string): Promise<void> {
    const Key = `${DEAD_LETTER_PREFIX}${connection}/${id}.json`;
    const Body = JSON.stringify({ v: 1, reason, sentAt, attributes, body });
    await this.#client.send(
      new PutObjectCommand({ Bucket: this.#bucket, Key, Body, ContentType: 'application/json' }),
    );
    this.#telemetry.warn('A message could not be read, and was dead-lettered', {
      connection,
      reason,
      object: Key,
    });
    this.#telemetry.count('failed', 1);
  }
}
