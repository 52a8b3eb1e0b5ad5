import type { HookEntity, Hooks } from 'goldline';

const PLACEHOLDER = /^(n\/a|none|unknown|-+)$/i;

function textOf({ attributes }: HookEntity, name: string): string {
  return String(attributes[name]?.find(({ ov }) => ov)?.value ?? '');
}

export default {
  contacts: {
    reads: ['MiddleName'],

    accept: (entity) => !/^test\b/i.test(textOf(entity, 'LastName')),

    beforeMapping(entity) {
      entity.attributes.Title = entity.attributes.Title?.filter(({ value }) => !PLACEHOLDER.test(`${value}`));
      return entity;
    },

    afterMapping(record, entity) {
      const middleName = textOf(entity, 'MiddleName').normalize('NFD').replace(/\p{M}/gu, '');
      return { ...record, Description: middleName && `Middle name: ${middleName}` };
    },

    // Email addresses are not copied under the Salesforce crosswalk.
    beforeCallback: ({ attributes }) => ({ ...attributes, Email: undefined }),
  },
} satisfies Hooks;
