import type { Connector } from '../engine/connector.ts';
import { data360 } from './data360/connector.ts';
import { files } from './files/connector.ts';
import { marketingCloud } from './marketing-cloud/connector.ts';
import { postgres } from './postgres/connector.ts';
import { reltio } from './reltio/connector.ts';
import { s3 } from './s3/connector.ts';
import { salesforce } from './salesforce/connector.ts';

export const connectors: readonly Connector[] = [
  reltio,
  salesforce,
  data360,
  marketingCloud,
  postgres,
  files,
  s3,
];
