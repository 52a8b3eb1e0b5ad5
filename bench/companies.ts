import { type Random, seededRandom } from '../local/random.ts';
import type { ReltioSimulator } from '../local/simulators/reltio/simulator.ts';
import type { Fields } from '../shared/mapping/shape.ts';
import { digits, pick, words } from './attributes.ts';

const PHONE_TYPES = ['Work', 'Support', 'Fax'];

/** An entity's id, and what Salesforce must hold for it. */
export interface Company {
  readonly id: string;
  fields: Fields;
  readonly phones: readonly Fields[];
  owner?: string;
}

/** Seeded organizations in a simulated tenant. */
export class Companies {
  /** Merge losers are not among them. */
  readonly all = new Set<Company>();
  readonly #tenant: ReltioSimulator;
  readonly #random: Random;

  constructor(tenant: ReltioSimulator, seed: number) {
    tenant.survivorship.simple = { sourcePriority: ['ERP'] };
    this.#tenant = tenant;
    this.#random = seededRandom(seed);
  }

  /** Each has three phones, and is owned by any other, so owners come late and form cycles. */
  createFamilies(count: number): void {
    const made = Array.from({ length: Math.max(count, 2) }, () => this.#create('ERP', PHONE_TYPES, null));
    for (const company of made) {
      let owner = company;
      while (owner === company) owner = pick(made, this.#random);
      company.owner = owner.id;
      this.#tenant.relate({ type: 'Subsidiary', start: owner.id, end: company.id });
    }
  }

  /** The second is from a source of lower rank, and it alone has a website. */
  createPair(): [winner: Company, loser: Company] {
    const website = `https://site${digits(9, this.#random)}.example.com`;
    return [this.#create('ERP', [], null), this.#create('Web', [], website)];
  }

  merge(winner: Company, loser: Company): void {
    this.#tenant.merge(winner.id, loser.id);
    winner.fields = { ...winner.fields, Website: loser.fields.Website ?? null };
    this.all.delete(loser);
  }

  #create(source: string, phoneTypes: readonly string[], website: string | null): Company {
    const random = this.#random;
    const sameNamed = {
      Name: words(2)(random),
      Description: words(12)(random),
      NumberOfEmployees: Number(digits(4, random)),
    };
    const Phone = phoneTypes.map((Type) => ({ Type, Number: `+1 555 ${digits(7, random)}` }));
    const attributes = { ...sameNamed, WebsiteURL: website, Phone };
    const company = {
      id: this.#tenant.put({ type: 'Organization', source, attributes }),
      fields: { ...sameNamed, Website: website },
      phones: Phone.map((phone) => ({ Type__c: phone.Type, Number__c: phone.Number })),
    };
    this.all.add(company);
    return company;
  }
}
