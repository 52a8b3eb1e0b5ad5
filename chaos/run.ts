import { createHash } from 'node:crypto';
import { Dice } from './dice.ts';
import { awsFaults } from './faults/aws.ts';
import { weatherOf } from './faults/crashes.ts';
import { repeatMessage, unsettleEvents } from './faults/events.ts';
import { Spells } from './faults/spells.ts';
import { Storm } from './faults/storm.ts';
import { injectVendorFaults, isWrite, type Request } from './faults/vendors.ts';
import { findLeaks } from './leaks.ts';
import { resetChance } from './machine/chance.ts';
import { closeAllSockets, resetNetwork } from './machine/network.ts';
import { tenants } from './machine/tenant.ts';
import { HOUR_MS, resetTime, runUntil, sleep } from './machine/time.ts';
import { type Finding, Oracle } from './scenes/oracle.ts';
import type { Play, Stage } from './scenes/scene.ts';
import { Restless, Site } from './site.ts';
import { drawSwitches } from './switches.ts';
import { type World, worldOf } from './worlds.ts';

export interface RunResult {
  readonly seed: number;
  readonly world: string;
  /** By kind. */
  readonly faults: Readonly<Record<string, number>>;
  readonly findings: readonly Finding[];
  /** Of the whole trace. A replay has the same. */
  readonly digest: string;
}

const START_MS = Date.UTC(2027, 0, 4, 9);
const FAULTS_PER_SCENE = 14;
const USUAL_STEPS = 30;
/** Longer than any vendor's longest request, and than a crashed function's lease. */
const LULL_MS = 21 * 60_000;
const MOST_ROUNDS = 15;

export async function runSeed(seed: number, onTrace?: (line: string) => void): Promise<RunResult> {
  // What the last run has left behind must not draw on this one's chance.
  closeAllSockets();
  resetTime(START_MS);
  await runUntil(sleep(1));
  resetTime(START_MS);
  resetChance(seed);
  return runUntil(new Run(seed, onTrace).play());
}

/** One seed: a history under faults, a calm in which everything may settle, and the oracle's verdict. */
class Run {
  readonly #seed: number;
  readonly #world: World;
  readonly #dice: Dice;
  readonly #storm: Storm;
  readonly #site: Site;
  readonly #digest = createHash('sha256');
  readonly #onTrace: ((line: string) => void) | undefined;
  /** One entry for each step that is yet to be taken. */
  readonly #steps: Play[] = [];
  #writes = 0;

  constructor(seed: number, onTrace: ((line: string) => void) | undefined) {
    this.#seed = seed;
    this.#onTrace = onTrace;
    this.#world = worldOf(seed);
    this.#dice = new Dice(seed, 'history');
    this.#storm = new Storm(
      new Dice(seed, 'faults'),
      FAULTS_PER_SCENE * this.#world.scenes.length,
      this.#note,
    );
    resetNetwork(weatherOf(this.#storm));
    this.#site = new Site(this.#world, this.#storm);
  }

  async play(): Promise<RunResult> {
    const [site, storm] = [this.#site, this.#storm];
    const { pipeline } = site;
    await site.redeploy();
    drawSwitches(pipeline, this.#dice, this.#note);
    const events = unsettleEvents(storm, pipeline);
    const faulty = awsFaults(storm);
    pipeline.intercept = (call, proceed) => {
      if (/Put|Write|Send/.test(call.action))
        this.#onTrace?.(`${now()} ${call.functionName} ${call.action} ${JSON.stringify(call.input)}`);
      return faulty(call, proceed);
    };
    for (const vendor of site.vendors)
      injectVendorFaults(storm, vendor, (request) => this.#onRequest(vendor.name, request));

    const plays = this.#startScenes();
    const unrest = await this.#live(plays).catch((error: unknown) => {
      if (error instanceof Restless) return error.message;
      throw error;
    });

    const receipts = [...events].map((event) => ({
      ...event,
      receiveCount: event.receiveCount + storm.recounts,
    }));
    const oracle = new Oracle(await site.operator.accounts(), receipts, site.loaded);
    if (unrest) oracle.report('lost', unrest);
    pipeline.pause();
    for (const play of plays) await play.check(oracle);
    oracle.close();
    findLeaks(oracle, site.published, site.secrets);
    await pipeline.close();
    const digest = this.#digest.digest('hex').slice(0, 8);
    return {
      seed: this.#seed,
      world: this.#world.name,
      faults: storm.struck,
      findings: oracle.findings,
      digest,
    };
  }

  #startScenes(): Play[] {
    const site = this.#site;
    const stage: Stage = {
      vendors: site.pipeline,
      dice: this.#dice,
      note: (text) => this.#note(`STEP ${text}`),
      upload: (path, text) => site.upload(path, text),
      download: (prefix) => site.download(prefix),
      isStill: () => site.isStill(),
      untilStill: () => site.untilStill(),
    };
    return this.#world.scenes.map((scene) => {
      const play = scene.start(stage);
      this.#steps.push(...Array<Play>(scene.steps).fill(play));
      return play;
    });
  }

  async #live(plays: readonly Play[]): Promise<undefined> {
    const [dice, site, storm] = [this.#dice, this.#site, this.#storm];
    // A source is read from its first poll on.
    await site.skip(60_000);
    await site.drain();
    storm.isCalm = false;
    const spells = new Spells(storm, site);
    const pace = Math.max(0.5, USUAL_STEPS / this.#steps.length);
    while (this.#steps.length > 0) {
      await this.#step();
      repeatMessage(storm, site.pipeline);
      await spells.step(pace);
      // A crash holds up a group for minutes, in which a whole history would be folded into one change.
      if (dice.chance(0.15)) await site.drainWork();
      await sleep(dice.pick([0, 0, 0, 100, 1000, 8000, 60_000]) * dice.random() * pace);
    }
    for (const play of plays) await play.finish?.();
    await spells.endAll();
    // Recovery meets faults too.
    await site.skip(LULL_MS);
    await sleep(5000);
    storm.isCalm = true;
    this.#note('CALM');
    await this.#settle();
  }

  /** Until a whole round goes by with nothing left to do, and nothing written anywhere. */
  async #settle(): Promise<void> {
    const site = this.#site;
    const { operator } = site;
    await site.drain();
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const writesBefore = this.#writes;
      // Some timers are looked at only on the hour.
      await site.skip(LULL_MS, HOUR_MS);
      await site.drain();
      if ((await operator.attend()) && this.#writes === writesBefore) return;
    }
    throw new Restless(`work was still left, or going on, after ${MOST_ROUNDS} calm rounds`);
  }

  #step(writing?: string): unknown {
    const [play] = this.#steps.splice(this.#dice.between(0, this.#steps.length - 1), 1);
    return play?.step(writing);
  }

  #onRequest(vendor: string, request: Request): void {
    const { method = '', url, headers, body } = request;
    const token = /^Bearer (.+)|<fueloauth[^>]*>([^<]+)/.exec(`${headers?.authorization ?? body}`);
    if (token) this.#site.secrets.add(token[1] ?? token[2] ?? '');
    const text = `${url ? url.pathname + url.search : ''} ${body}`;
    this.#note(`${vendor} ${method} ${text}`);
    if (isWrite(request)) this.#writes++;
    if (isWrite(request) && this.#storm.strikes('killed in a write', 0.05, vendor))
      void this.#site.pipeline.kill('deliver');
    // Someone changes a record just as it is read or written.
    if (this.#dice.chance(isWrite(request) ? 0.25 : 0.03)) tenants.run(undefined, () => this.#step(text));
  }

  readonly #note = (text: string): void => {
    const line = `${now()} ${text}`;
    this.#digest.update(line);
    this.#onTrace?.(line);
  };
}

function now(): string {
  return new Date().toISOString().slice(8, 23);
}
