import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig, parseConfig } from '../shared/config/load.ts';

const CONTACTS = join(import.meta.dirname, 'goldline.yaml');

export const config = loadConfig(CONTACTS);

const EDITS = `
  edits:
    from: { connection: crm, object: Contact }
    to: { connection: mdm, entityType: Contact }
    fields:
      FirstName: FirstName
      LastName: LastName
      Title: Title
      Department: Department
      Street: MailingStreet
      City: MailingCity
      Email.Email: Email
`;

export const twoWayConfig = parseConfig(readFileSync(CONTACTS, 'utf8') + EDITS);

export const companiesConfig = loadConfig(join(import.meta.dirname, 'companies.yaml'));

export const SERVICE_USER = String(config.connections.mdm?.serviceUser);
