import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GetObjectCommand, ListObjectsV2Command, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { type Synthesis, synthesize } from '../infra/synthesize.ts';
import { Pipeline } from '../local/pipeline.ts';
import { parseConfig } from '../shared/config/load.ts';
import { crashOnReturn } from './faults/crashes.ts';
import type { Storm } from './faults/storm.ts';
import { type Vendor, vendorsOf } from './faults/vendors.ts';
import { offTheRecord } from './machine/chance.ts';
import { InProcessHost } from './machine/hosts.ts';
import { HOUR_MS, skipTime, sleep } from './machine/time.ts';
import { type Operator, operatorOf } from './operator.ts';
import { configOf, type World } from './worlds.ts';

const FIRST_SHARDS = 2;
const STEP_MS = 1000;
/** A function that hangs takes up to 15 minutes to end, and several can do so in a row. */
const MOST_WAIT_HOURS = 6;

const folder = mkdtempSync(join(tmpdir(), 'goldline-chaos-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
/** The handlers run from their sources, so the stack's asset needs only the config. */
const bundles = join(folder, 'no-bundles');
mkdirSync(bundles);

/** By config. Ports are given out in order, so a world's is the same in every run. */
const syntheses = new Map<string, Synthesis>();

/** The pipeline never came to rest. */
export class Restless extends Error {}

/** One world's stack, running in this process. */
export class Site {
  readonly pipeline: Pipeline;
  vendors: readonly Vendor[] = [];
  /** The syncs that have been backfilled. */
  loaded: readonly string[] = [];
  /** All that an AWS account's readers could see: logs, metrics, errors and templates. */
  readonly published: string[] = [];
  readonly secrets = new Set<string>();

  readonly #world: World;
  readonly #storm: Storm;
  readonly #hosts: InProcessHost[] = [];
  readonly #seenTo: Record<string, number> = {};
  #s3: S3Client | undefined;

  constructor(world: World, storm: Storm) {
    this.#world = world;
    this.#storm = storm;
    this.pipeline = new Pipeline(parseConfig(configOf(world, FIRST_SHARDS)), {
      tickMs: STEP_MS,
      onLog: ({ functionName, text }) => {
        this.published.push(text);
        if (!text.startsWith('{"_aws"')) storm.note(`${functionName}: ${text}`);
      },
      startHost: (setup, listener) => {
        const host = new InProcessHost(setup, listener);
        crashOnReturn(storm, host);
        this.#hosts.push(host);
        return host;
      },
      synthesize: (config) => {
        const key = JSON.stringify(config);
        const outdir = join(folder, String(syntheses.size));
        const made =
          syntheses.get(key) ?? offTheRecord(() => synthesize(config, { outdir, checks: false, bundles }));
        syntheses.set(key, made);
        this.published.push(JSON.stringify(made.template));
        return made;
      },
    });
  }

  async redeploy(shards = FIRST_SHARDS): Promise<void> {
    await this.pipeline.redeploy(parseConfig(configOf(this.#world, shards)));
    if (this.vendors.length === 0) this.vendors = vendorsOf(this.pipeline);
    for (const vendor of this.vendors) this.storeSecret(vendor);
  }

  get operator(): Operator {
    return operatorOf(this.pipeline, this.#storm.note, this.#seenTo);
  }

  /** Of the syncs from Reltio's entities. */
  async backfill(): Promise<void> {
    this.loaded = Object.values(this.pipeline.config.syncs).flatMap(({ name, from }) =>
      'entityType' in from ? name : [],
    );
    if (this.loaded.length > 0) await this.operator.backfill(this.loaded);
  }

  storeSecret(vendor: Vendor): void {
    const { clientSecret, password } = vendor.secret();
    this.secrets.add(clientSecret ?? password ?? '');
    this.pipeline.setSecret(`goldline/${vendor.name}`, vendor.secret());
  }

  isStill(): boolean {
    return this.#storm.inTheAir === 0 && !this.#hosts.some(({ isBusy }) => isBusy);
  }

  async waitUntil(what: string, isSo: () => boolean): Promise<void> {
    const giveUpAt = Date.now() + MOST_WAIT_HOURS * HOUR_MS;
    while (!isSo()) {
      if (Date.now() > giveUpAt) throw new Restless(`${MOST_WAIT_HOURS} hours passed before ${what}`);
      await sleep(STEP_MS);
    }
  }

  untilStill(): Promise<void> {
    return this.waitUntil('the functions had ended', () => this.isStill());
  }

  /** Skips ahead once nothing runs, and starts the schedules. */
  async skip(ms: number, toMultipleOfMs = 1): Promise<void> {
    await this.untilStill();
    skipTime(Math.ceil((Date.now() + ms) / toMultipleOfMs) * toMultipleOfMs - Date.now());
    await sleep(2 * STEP_MS);
  }

  /** Waits for a few minutes at most. */
  async drainWork(): Promise<void> {
    const giveUpAt = Date.now() + 150_000;
    const queues = Object.values(this.pipeline.resources.workQueues).map(({ url }) =>
      this.pipeline.queue(url),
    );
    await this.waitUntil(
      'work was done',
      () => Date.now() > giveUpAt || queues.every(({ size }) => size === 0),
    );
  }

  async drain(): Promise<void> {
    const { retryQueue, eventQueues, workQueues } = this.pipeline.resources;
    const queues = [retryQueue, ...Object.values(eventQueues), ...Object.values(workQueues)];
    const isEmpty = () => queues.every(({ url }) => this.pipeline.queue(url).size === 0);
    await this.waitUntil('the queues were empty', () => this.isStill() && isEmpty());
  }

  async upload(path: string, Body: string): Promise<void> {
    const Bucket = this.pipeline.resources.bucket;
    await this.#bucket.send(new PutObjectCommand({ Bucket, Key: `inbound/${path}`, Body }));
  }

  async download(Prefix: string): Promise<string[]> {
    const Bucket = this.pipeline.resources.bucket;
    const { Contents = [] } = await this.#bucket.send(new ListObjectsV2Command({ Bucket, Prefix }));
    const objects = Contents.filter(({ Key = '' }) => /\.jsonl?$/.test(Key)).map(({ Key }) =>
      this.#bucket.send(new GetObjectCommand({ Bucket, Key })),
    );
    return Promise.all(objects.map(async (object) => (await (await object).Body?.transformToString()) ?? ''));
  }

  get #bucket(): S3Client {
    this.#s3 ??= new S3Client(this.pipeline.clientOptions);
    return this.#s3;
  }
}
