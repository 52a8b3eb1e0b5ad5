import { SaxesParser } from 'saxes';

export const XSI = 'http://www.w3.org/2001/XMLSchema-instance';

export interface XmlElement {
  readonly namespace: string;
  readonly name: string;
  readonly children: XmlElement[];
  text: string;
  /** What `xsi:type` names. */
  type?: { readonly namespace: string; readonly name: string };
  isNil?: boolean;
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
  parser.on('opentag', ({ uri, local, attributes }) => {
    const element: XmlElement = { namespace: uri, name: local, children: [], text: '' };
    for (const { uri, local, value } of Object.values(attributes)) {
      if (uri === XSI && local === 'nil') element.isNil = value === 'true' || value === '1';
      if (uri !== XSI || local !== 'type') continue;
      const [name = '', prefix = ''] = value.split(':').reverse();
      element.type = { namespace: parser.resolve(prefix) ?? '', name };
    }
    innermost().children.push(element);
    open.push(element);
  });
  parser.on('closetag', () => open.pop());
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.write(xml).close();
  return document.children[0] ?? document;
}

const ESCAPES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#xD;' };

export function textElement(name: string, value: string | number | boolean): string {
  const escaped = String(value).replace(/[&<>\r]/g, (character) => ESCAPES[character] ?? character);
  return `<${name}>${escaped}</${name}>`;
}
