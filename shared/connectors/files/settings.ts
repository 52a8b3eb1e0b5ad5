import * as z from 'zod';
import { connectionSettings } from '../../engine/settings.ts';
import { FOLDER } from '../../files/names.ts';

/** The type of the landing bucket's connection, and its name where the config declares none. */
export const FILES = 'files';

const PATH_STEP = /^(?!\.\.?$)[^/\\]+$/;
const isUnderInbound = (path: string) =>
  !path.startsWith('inbound/') && path.split('/').every((step) => PATH_STEP.test(step));

const sftpUser = z.strictObject({
  publicKeys: z
    .array(z.string().regex(/^(ssh-(rsa|ed25519)|ecdsa-sha2-nistp\d+) \S/, 'must be an SSH public key'))
    .min(1)
    .describe('SSH public keys, each as one line of authorized_keys.'),
  folder: z
    .string()
    .regex(FOLDER, 'must be a folder under inbound/, such as guests')
    .optional()
    .describe('The only folder under inbound/ that this user reaches. By default, all of it.'),
});

export const filesConnection = z.object({
  type: z.literal(FILES),
  secret: connectionSettings.secret
    .optional()
    .describe('Name of the secret in Secrets Manager that holds the private key for PGP files.'),
  sftp: z
    .record(
      z.string().regex(/^\w[\w@.-]{2,99}$/, 'must have 3 to 100 letters, digits, _, @, . and -'),
      sftpUser,
    )
    .default({})
    .describe('Users of an SFTP server onto inbound/, by name. With none, there is no server.'),
});
export type FilesConnection = z.output<typeof filesConnection>;

export const filesFrom = z.object({
  file: z
    .string()
    .refine(isUnderInbound, 'must be a path inside inbound/, without that folder, such as guests/*.csv')
    .describe('The files to read, under inbound/. `*` stays within a folder, and `**` crosses folders.'),
  key: z.string().min(1).describe('The column that identifies a row.'),
  snapshot: z
    .boolean()
    .default(false)
    .describe('Each file has every row, so a key that a newer file lacks is deleted.'),
  emptyCells: z
    .enum(['keep', 'clear'])
    .default('keep')
    .describe("Whether an empty cell leaves the target's field alone or clears it."),
  expectEveryHours: z
    .number()
    .positive()
    .optional()
    .describe('Raises an alarm when no file has arrived for this long.'),
});
