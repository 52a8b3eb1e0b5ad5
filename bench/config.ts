import { join } from 'node:path';
import { loadConfig } from '../shared/config/load.ts';

export const config = loadConfig(join(import.meta.dirname, 'goldline.yaml'));

export const companiesConfig = loadConfig(join(import.meta.dirname, 'companies.yaml'));

export const SERVICE_USER = String(config.connections.mdm?.serviceUser);
