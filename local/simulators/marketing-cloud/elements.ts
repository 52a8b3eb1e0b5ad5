import { textElement, type XmlElement } from '../xml.ts';

type Parent = XmlElement | undefined;

/** A name and a value, as in Attributes, Properties, Keys and Parameters. */
export type Pair = readonly [name: string, value: string | null];

export function childrenOf(parent: Parent, name: string): XmlElement[] {
  return parent?.children.filter((child) => child.name === name && !child.isNil) ?? [];
}

export function childOf(parent: Parent, name: string): XmlElement | undefined {
  return parent?.children.find((child) => child.name === name && !child.isNil);
}

export function textOf(parent: Parent, name: string): string | undefined {
  return childOf(parent, name)?.text;
}

export function numberOf(parent: Parent, name: string): number | undefined {
  const text = textOf(parent, name);
  return text === undefined ? undefined : Number(text);
}

export function booleanOf(parent: Parent, name: string): boolean | undefined {
  const text = textOf(parent, name);
  return text === undefined ? undefined : text === 'true' || text === '1';
}

export function choiceOf<Choice>(
  parent: Parent,
  name: string,
  choices: readonly Choice[],
): Choice | undefined {
  const text = textOf(parent, name);
  return choices.find((choice) => choice === text);
}

/** Only NullAPIProperty gives null. A nil Value is merely empty. */
export function pairsOf(parent: Parent, name: string): Pair[] {
  return childrenOf(parent, name).map((pair) => [
    textOf(pair, 'Name') ?? '',
    pair.type?.name === 'NullAPIProperty' ? null : (textOf(pair, 'Value') ?? ''),
  ]);
}

export function wrap(name: string, content: string, type?: string): string {
  return `<${name}${type ? ` xsi:type="${type}"` : ''}>${content}</${name}>`;
}

export const nil = (name: string): string => `<${name} xsi:nil="true" />`;

/** An element for each value that is defined, in the order given. */
export function textElements(
  values: Readonly<Record<string, string | number | boolean | undefined>>,
): string {
  let xml = '';
  for (const [name, value] of Object.entries(values))
    if (value !== undefined) xml += textElement(name, value);
  return xml;
}
