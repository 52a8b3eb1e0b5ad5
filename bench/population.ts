import { type Random, seededRandom, shuffled } from '../local/random.ts';
import type { Controls, PlainAttributes } from '../local/simulators/reltio/controls.ts';
import type { ReltioSimulator } from '../local/simulators/reltio/simulator.ts';
import type { Fields } from '../shared/mapping/shape.ts';
import { type Drawn, MAPPED, pick, UNMAPPED } from './attributes.ts';
import { SERVICE_USER } from './config.ts';

export interface Contact {
  readonly id: string;
  readonly mapped: Record<string, Drawn>;
}

/** What Salesforce must hold for a contact. */
export function expectedRecord({ id, mapped }: Contact): Fields {
  const fields = Object.values(mapped).map((drawn) => drawn.fields);
  return Object.assign({ Reltio_Id__c: id, LeadSource: 'Web' }, ...fields);
}

function mappedAttributes({ mapped }: Contact): PlainAttributes {
  return Object.fromEntries(Object.entries(mapped).map(([name, { value }]) => [name, value]));
}

/** Seeded contacts in a simulated tenant, and the edits that people make to them. Each edit is one event. */
export class Population {
  readonly contacts: Contact[] = [];
  readonly random: Random;
  readonly #tenant: Controls;

  constructor(tenant: ReltioSimulator, seed: number) {
    // The system of record outranks a callback's copies. Else the baselines would read their own old values.
    tenant.survivorship.simple = tenant.survivorship.nested = { sourcePriority: ['ERP'] };
    this.#tenant = tenant;
    this.random = seededRandom(seed);
  }

  create(count: number): void {
    for (let made = 0; made < count; made++) {
      const mapped = this.#drawAll(MAPPED);
      const attributes = { ...mappedAttributes({ id: '', mapped }), ...this.#drawAll(UNMAPPED) };
      this.contacts.push({ id: this.#tenant.put({ type: 'Contact', attributes }), mapped });
    }
  }

  anyone(): Contact {
    return pick(this.contacts, this.random);
  }

  /** Gives one to three mapped attributes new values. None is cleared, which the brake would hold. */
  changeMapped({ id, mapped }: Contact): void {
    const changes = this.#oneToThree(Object.entries(MAPPED)).map(([name, draw]) => {
      const before = JSON.stringify(mapped[name]);
      let drawn = draw(this.random);
      while (drawn.value === null || JSON.stringify(drawn) === before) drawn = draw(this.random);
      mapped[name] = drawn;
      return [name, drawn.value];
    });
    this.#tenant.patch(id, Object.fromEntries(changes));
  }

  changeUnmapped({ id }: Contact): void {
    const [name, draw] = pick(Object.entries(UNMAPPED), this.random);
    this.#tenant.patch(id, { [name]: draw(this.random) });
  }

  /** Two events like those of callbacks: the service user withdraws a few copies, then puts them back. */
  echoTwice(contact: Contact): void {
    const author = { source: 'Salesforce', user: SERVICE_USER };
    const held = Object.entries(mappedAttributes(contact)).filter(([, value]) => value !== null);
    const copies = this.#oneToThree(held);
    this.#tenant.patch(contact.id, Object.fromEntries(copies.map(([name]) => [name, null])), author);
    this.#tenant.patch(contact.id, Object.fromEntries(copies), author);
  }

  #oneToThree<Item>(items: readonly Item[]): Item[] {
    return shuffled(items, this.random).slice(0, pick([1, 2, 3], this.random));
  }

  #drawAll<Value>(draws: Readonly<Record<string, (random: Random) => Value>>): Record<string, Value> {
    return Object.fromEntries(Object.entries(draws).map(([name, draw]) => [name, draw(this.random)]));
  }
}
