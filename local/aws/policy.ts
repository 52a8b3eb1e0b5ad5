import * as z from 'zod';
import type { Permission } from './call.ts';

function patterns(flags: string) {
  const toPattern = (text: string) =>
    text
      .replace(/[.+^${}()|[\]\\]/g, '\\$&')
      .replaceAll('*', '.*')
      .replaceAll('?', '.');
  return z
    .union([z.string(), z.array(z.string())])
    .transform((texts) => new RegExp(`^(${[texts].flat().map(toPattern).join('|')})$`, flags));
}

export const policyDocument = z.object({
  Statement: z.array(
    z.object({ Effect: z.enum(['Allow', 'Deny']), Action: patterns('i'), Resource: patterns('s') }),
  ),
});

/** Everything attached to one role. Conditions count as met. */
export type Policy = z.output<typeof policyDocument>['Statement'];

export function allows(policy: Policy, { action, resource }: Permission): boolean {
  const matching = policy.filter(({ Action, Resource }) => Action.test(action) && Resource.test(resource));
  return matching.length > 0 && matching.every(({ Effect }) => Effect === 'Allow');
}
