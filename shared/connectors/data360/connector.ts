import type { Connector } from '../../engine/connector.ts';
import { data360Connection } from './settings.ts';

export const data360: Connector = {
  type: 'data360',
  connection: data360Connection,
  access: () => ({ savesSecret: true }),
};
