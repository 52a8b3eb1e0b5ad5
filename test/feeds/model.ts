export const FEEDS = [
  { folder: 'merged', resubscribe: 'newer-consent' },
  { folder: 'replaced', resubscribe: 'never', mode: 'replace', holdAbovePercent: 100 },
  {
    folder: 'spared',
    resubscribe: 'after-30-days',
    mode: 'replace',
    holdAbovePercent: 100,
    suppressRemoved: false,
  },
];

/** The feeds' rules, for files that come once each and in the order of their stamps. A month is over 30 days. */
export class Model {
  month = 0;
  #people = new Map();

  person(name) {
    if (!this.#people.has(name)) this.#people.set(name, { lists: new Set(), left: {}, isStopped: false });
    return this.#people.get(name);
  }

  mailed(list) {
    return [...this.#people].flatMap(([name, { lists }]) => (lists.has(list) ? name : [])).sort();
  }

  optOutInside(name, list, time) {
    this.person(name).lists.delete(list);
    this.person(name).left[list] = { month: this.month, time };
  }

  apply({ list, rows, time }) {
    const feed = FEEDS.find(({ folder }) => folder === list);
    for (const row of rows) {
      if (feed) this.#join(this.person(row.name), feed, row.time <= time ? row.time : undefined);
      else this.#unsubscribe(this.person(row.name), row.time ?? time);
    }
    const absent = this.mailed(list).filter((name) => !rows.some((row) => row.name === name));
    for (const person of feed?.mode === 'replace' ? absent.map((name) => this.person(name)) : []) {
      person.lists.delete(list);
      if (person.lists.size === 0 && feed.suppressRemoved !== false)
        [person.isStopped, person.removedIn] = [true, this.month];
    }
  }

  #unsubscribe(person, time) {
    person.optOut = { month: this.month, time: Math.max(time, person.optOut?.time ?? 0) };
    person.isStopped = true;
    person.lists.clear();
  }

  #join(person, { folder, resubscribe }, consent) {
    const isOver = (optOut) =>
      !optOut ||
      (optOut.month < this.month &&
        (resubscribe === 'after-30-days' || (resubscribe === 'newer-consent' && consent > optOut.time)));
    if (person.removedIn === this.month || !isOver(person.optOut) || !isOver(person.left[folder])) return;
    person.lists.add(folder);
    person.left[folder] = undefined;
    person.isStopped = false;
  }
}
