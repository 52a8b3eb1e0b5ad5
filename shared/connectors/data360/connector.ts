import type { Connector } from '../../engine/connector.ts';
import { data360Connection } from './settings.ts';
import { data360Lookup, data360Source } from './source/connector.ts';

export const data360: Connector = {
  type: 'data360',
  connection: data360Connection,
  access: () => ({ savesSecret: true }),
  source: data360Source,
  lookup: data360Lookup,
};
