import type { Entity } from './entity.ts';

/** The ids that are used up, and which entity was merged into which. */
export class Lineage {
  readonly #deleted = new Set<string>();
  readonly #merges = new Map<string, { readonly loser: Entity; readonly winnerId: string }>();
  readonly #losers = new Map<string, Set<string>>();

  isUsedUp(id: string): boolean {
    return this.#deleted.has(id) || this.#merges.has(id);
  }

  winnerOf(id: string): string | undefined {
    return this.#merges.get(id)?.winnerId;
  }

  /** A loser's state at its merge, without its crosswalks. */
  loser(id: string): Entity | undefined {
    return this.#merges.get(id)?.loser;
  }

  /** The id itself, then every id that was merged into it, directly or not. */
  tree(id: string): string[] {
    return [id, ...[...(this.#losers.get(id) ?? [])].flatMap((loserId) => this.tree(loserId))];
  }

  /** With no winner, the entity was deleted. */
  retire(entity: Entity, winnerId: string | undefined): void {
    if (winnerId === undefined) {
      this.#deleted.add(entity.id);
      return;
    }
    this.#merges.set(entity.id, { loser: { ...entity, crosswalks: [] }, winnerId });
    this.#losers.set(winnerId, (this.#losers.get(winnerId) ?? new Set<string>()).add(entity.id));
  }

  /** Undoes a merge. Unless the whole tree leaves, the loser's own losers pass to its winner. */
  release(id: string, withTree: boolean): void {
    const winnerId = this.winnerOf(id);
    this.#merges.delete(id);
    if (winnerId !== undefined) this.#losers.get(winnerId)?.delete(id);
    if (withTree) return;
    for (const loserId of this.#losers.get(id) ?? []) {
      const loser = this.loser(loserId);
      if (loser) this.retire(loser, winnerId);
    }
    this.#losers.delete(id);
  }
}
