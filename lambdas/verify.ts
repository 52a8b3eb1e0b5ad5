import { verifyOnSchedule } from '../shared/operations/verify-schedule.ts';
import { secrets } from './connections.ts';
import { lambda } from './runtime.ts';
import { hooks, s3, services } from './services.ts';

const site = { ...services, hooks, s3, secrets };

export const handler = lambda((_event: unknown, endsAt) =>
  verifyOnSchedule(site, services.telemetry, endsAt),
);
