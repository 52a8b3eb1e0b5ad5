import type { Connector } from '../../engine/connector.ts';
import { marketingCloudConnection } from './settings.ts';

export const marketingCloud: Connector = {
  type: 'marketing-cloud',
  connection: marketingCloudConnection,
};
