import { S3Client } from '@aws-sdk/client-s3';
import { connectors } from '../shared/connectors/registry.ts';
import { Catalog } from '../shared/engine/connector.ts';
import { DeadLetters } from '../shared/engine/dead-letters.ts';
import type { Services } from '../shared/engine/services.ts';
import { AWS_PATIENCE } from '../shared/engine/stack.ts';
import { config, stack, telemetry } from './runtime.ts';

export const services: Services = {
  ...stack,
  telemetry,
  catalog: new Catalog(config, connectors),
  deadLetters: new DeadLetters(new S3Client(AWS_PATIENCE), stack.resources.bucket, telemetry),
};
