import { runBackfill } from '../shared/engine/backfill/runner.ts';
import { connections } from './connections.ts';
import { lambda } from './runtime.ts';
import { services } from './services.ts';

export const handler = lambda((_event: unknown, endsAt) => runBackfill(services, connections, endsAt));
