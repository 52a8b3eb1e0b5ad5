import type { Endpoints } from '../local/endpoints.ts';
import type { Finding } from '../shared/config/problems.ts';
import { FILES } from '../shared/connectors/files/settings.ts';
import type { Catalog } from '../shared/engine/catalog.ts';
import type { Schemas } from '../shared/engine/connector.ts';
import type { SecretReader } from '../shared/engine/secrets.ts';
import { CommandError } from './errors.ts';
import { LiveConnections } from './live-connections.ts';
import { showProgress } from './terminal.ts';

const PATIENCE_MS = 60_000;

export interface LiveSchemas {
  /** By connection. One that failed has a finding in place of an entry. */
  readonly schemas: ReadonlyMap<string, Schemas>;
  readonly findings: readonly Finding[];
}

/** Logs in to each connection that a sync uses: at its vendor, or in the `dev` that wrote `endpoints`. */
export async function fetchLive(configured: Catalog, endpoints: Endpoints | undefined): Promise<LiveSchemas> {
  const live = new LiveConnections(configured, endpoints);
  const schemas = new Map<string, Schemas>();
  const findings: Finding[] = [];
  for (const name of Object.keys(configured.config.connections)) {
    try {
      const fetched = await live.use(name, (secrets) => fetchOne(live.catalog, name, secrets));
      if (fetched) schemas.set(name, fetched);
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      findings.push({ path: ['connections', name], message: error.message });
    }
  }
  return { schemas, findings };
}

async function fetchOne(catalog: Catalog, name: string, secrets: SecretReader): Promise<Schemas | undefined> {
  const isSource = catalog.syncsAt('from', name).length > 0 && catalog.connection(name).type !== FILES;
  const writers = catalog.syncsAt('to', name);
  const tables = [...catalog.syncs.values()]
    .flatMap((sync) => sync.tables.map(({ table }) => table))
    .filter(({ connection }) => connection === name);
  const isUsed = isSource || writers.length + tables.length > 0;
  if (!isUsed || catalog.connection(name).secret === undefined) return undefined;
  showProgress(`Logging in to ${name}...`);
  const deadline = Date.now() + PATIENCE_MS;
  return {
    ...(tables.length > 0 && (await catalog.connectFinder(name, secrets).fetchSchemas(tables, deadline))),
    ...(isSource && (await catalog.connectSource(name, secrets).fetchSchemas(deadline))),
    ...(writers.length > 0 && (await catalog.connectTarget(name, secrets).fetchSchemas(writers, deadline))),
  };
}
