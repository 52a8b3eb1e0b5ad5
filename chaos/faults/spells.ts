import { HOUR_MS } from '../machine/time.ts';
import type { Site } from '../site.ts';
import type { Storm } from './storm.ts';
import type { Vendor } from './vendors.ts';

/** Troubles that last. Each ends some steps after it began, so that people go on working meanwhile. */
export class Spells {
  readonly #storm: Storm;
  readonly #site: Site;
  readonly #open = new Map<string, () => unknown>();

  constructor(storm: Storm, site: Site) {
    this.#storm = storm;
    this.#site = site;
  }

  /** `pace` is how much likelier than usual a trouble is at each step, for histories of few steps. */
  async step(pace: number): Promise<void> {
    const [storm, site] = [this.#storm, this.#site];
    for (const name of this.#open.keys()) if (storm.dice.chance(0.15 * pace)) await this.#end(name);
    const vendor = storm.dice.pick(site.vendors);
    if (vendor) this.#trouble(vendor, 0.012 * pace);

    if (storm.strikes('Lambda throttled', 0.012 * pace))
      site.pipeline.throttle('deliver', storm.dice.between(1, 12));
    if (site.loaded.length === 0 && storm.strikes('backfill meanwhile', 0.01 * pace)) await site.backfill();
    if (this.#begins('pause', 'all', 0.006 * pace, () => site.operator.pause(false)))
      await site.operator.pause(true);
    if (storm.strikes('redeploy', 0.012 * pace)) await site.redeploy(storm.dice.pick([1, 2, 3]));
  }

  async endAll(): Promise<void> {
    for (const name of this.#open.keys()) await this.#end(name);
  }

  #begins(kind: string, where: string, chance: number, end: () => unknown): boolean {
    if (this.#open.has(`${kind} ${where}`) || !this.#storm.strikes(kind, chance, where)) return false;
    this.#open.set(`${kind} ${where}`, end);
    return true;
  }

  #trouble(vendor: Vendor, chance: number): void {
    const { name, quota } = vendor;
    const begins = (kind: string, end: () => unknown) => this.#begins(kind, name, chance, end);
    const afterHours = (hours: number[], end: () => unknown) => async () => {
      for (const some of hours) await this.#site.skip(some * HOUR_MS);
      end();
    };
    const comeBack = () => Object.assign(vendor, { isDown: false });

    if (vendor.expireTokens && begins('tokens expired', () => {})) vendor.expireTokens();
    if (vendor.rotateSecret && begins('secret rotated', () => this.#site.storeSecret(vendor)))
      vendor.rotateSecret();
    if (
      quota &&
      begins(
        'quota spent',
        afterHours([3], () => Object.assign(quota, { used: 0 })),
      )
    )
      quota.used = quota.max;
    if (begins('short outage', comeBack) || begins("a day's outage", afterHours([1, 7, 16], comeBack)))
      vendor.isDown = true;
  }

  async #end(name: string): Promise<void> {
    await this.#open.get(name)?.();
    this.#open.delete(name);
    this.#storm.note(`END OF ${name}`);
  }
}
