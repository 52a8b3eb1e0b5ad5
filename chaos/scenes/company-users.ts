import { MARK, type Stage } from './scene.ts';

/** Nobody but a user of Salesforce gives such a value. */
export const TYPED = 'typed';
const TEXTS = [`${TYPED} A ${MARK}`, `${TYPED} B ${MARK}`, `${TYPED} C ${MARK}`] as const;

/**
 * Gives a function that makes one change in Salesforce. It keeps in `typed`, by record, the numbers that must
 * stand: those that were entered while no function ran, and so cannot have come between a read and a write.
 */
export function companyUsers(
  { vendors, dice, note, isStill }: Stage,
  typed: Map<string, string>,
): () => void {
  const salesforce = vendors.salesforce();
  // A source's value whose record a user deletes stays without one, so users delete only what they added.
  const added = new Set<string>();
  const anyOf = (object: string, only?: ReadonlySet<string>) =>
    dice.pick(salesforce.records(object).filter(({ Id }) => only?.has(Id) ?? true))?.Id;

  function noteNumber(id: string, number: string | null | undefined): void {
    if (number && isStill()) typed.set(id, number);
    else typed.delete(id);
  }

  function insert(object: string, fields: Record<string, string>): void {
    const id = salesforce.insert(object, fields);
    added.add(id);
    noteNumber(id, fields.Number__c);
    note(`a user adds ${object} ${id} ${JSON.stringify(fields)}`);
  }

  function update(id: string | undefined, fields: Record<string, string | null>): void {
    if (!id) return;
    note(`a user sets ${id} ${JSON.stringify(fields)}`);
    // Saving the same number again is no edit.
    const isSame = salesforce
      .records('Phone__c')
      .some((row) => row.Id === id && row.Number__c === fields.Number__c);
    if (!isSame) noteNumber(id, fields.Number__c);
    salesforce.update(id, fields);
  }

  function remove(id: string | undefined): void {
    if (!id) return;
    note(`a user deletes ${id}`);
    typed.delete(id);
    salesforce.delete(id);
  }

  function merge(winner: string, loser: string): void {
    note(`a user merges ${loser} into ${winner}`);
    salesforce.merge(winner, loser);
  }

  return () => {
    const [one, other] = [anyOf('Account'), anyOf('Account')];
    const text = dice.pick(TEXTS);
    if (!one || !other) return insert('Account', { Name: text });
    const ifTwo = one === other ? 0 : 1;
    dice.act([
      [4, () => update(one, { Name: text })],
      [1, () => insert('Account', { Name: text })],
      [1 * ifTwo, () => merge(one, other)],
      [2, () => insert('Phone__c', { Account__c: one, Number__c: text })],
      [2, () => update(anyOf('Phone__c'), { Number__c: text })],
      [1, () => update(anyOf('Phone__c', added), { Account__c: other })],
      [1, () => remove(anyOf('Phone__c', added))],
      [2 * ifTwo, () => update(one, { Owner_Account__c: other })],
      [1, () => update(one, { Owner_Account__c: null })],
      [2 * ifTwo, () => insert('Partnership__c', { From__c: one, To__c: other, Tier__c: `Gold ${MARK}` })],
      [1, () => update(anyOf('Partnership__c'), { To__c: one })],
      [1, () => remove(anyOf('Partnership__c', added))],
    ]);
  };
}
