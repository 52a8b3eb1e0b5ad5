/** The tree of a `select` list. */
export interface Selection {
  isWhole: boolean;
  readonly members: Map<string, Selection>;
}

/** How much of an entity is served. */
export interface View {
  readonly selection: Selection;
  /** Keeps only the values with this `ov`. */
  readonly ov: boolean | undefined;
  readonly sendHidden: boolean;
}

export function viewOf(select: readonly string[] | undefined, options: readonly string[]): View {
  const selection: Selection = { isWhole: select === undefined, members: new Map() };
  for (const path of select ?? []) {
    let node = selection;
    for (const name of path.split('.')) {
      const member = node.members.get(name) ?? { isWhole: false, members: new Map() };
      node.members.set(name, member);
      node = member;
    }
    node.isWhole = true;
  }
  const ovOnly = options.includes('ovOnly');
  const ov = ovOnly || options.includes('nonOvOnly') ? ovOnly : undefined;
  return { selection, ov, sendHidden: options.includes('sendHidden') };
}

export function selected(selection: Selection | undefined, name: string): Selection | undefined {
  return selection?.isWhole ? selection : selection?.members.get(name);
}
