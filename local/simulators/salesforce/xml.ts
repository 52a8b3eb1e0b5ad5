import { SaxesParser } from 'saxes';

export interface XmlElement {
  readonly namespace: string;
  readonly name: string;
  readonly children: XmlElement[];
  text: string;
}

/** Gives the root element. Throws unless the text is well formed and has no document type. */
export function parseXml(xml: string): XmlElement {
  const document: XmlElement = { namespace: '', name: '', children: [], text: '' };
  const open: XmlElement[] = [];
  const innermost = () => open.at(-1) ?? document;
  const addText = (text: string) => {
    innermost().text += text;
  };
  const parser = new SaxesParser({ xmlns: true });
  parser.on('doctype', () => parser.fail('A document type declaration is not allowed.'));
  parser.on('opentag', ({ uri, local }) => {
    const element = { namespace: uri, name: local, children: [], text: '' };
    innermost().children.push(element);
    open.push(element);
  });
  parser.on('closetag', () => open.pop());
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.write(xml).close();
  return document.children[0] ?? document;
}

export function textElement(name: string, value: string | boolean): string {
  const escaped = String(value).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return `<${name}>${escaped}</${name}>`;
}
