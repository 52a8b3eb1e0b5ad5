import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { Endpoints } from '../local/endpoints.ts';
import { secretVariableOf } from '../local/live.ts';
import type { Finding } from '../shared/config/problems.ts';
import { connectors } from '../shared/connectors/registry.ts';
import { Catalog } from '../shared/engine/catalog.ts';
import type { Schemas } from '../shared/engine/connector.ts';
import { FailureError } from '../shared/engine/failure.ts';
import { type SecretReader, secretsManagerReader } from '../shared/engine/secrets.ts';
import { AWS_PATIENCE } from '../shared/engine/stack.ts';
import { accessTo } from './endpoints-file.ts';
import { finding, messageOf } from './errors.ts';
import { showProgress } from './terminal.ts';

const PATIENCE_MS = 60_000;

export interface LiveSchemas {
  /** By connection. One that failed has a finding in place of an entry. */
  readonly schemas: ReadonlyMap<string, Schemas>;
  readonly findings: readonly Finding[];
}

/** Logs in to each connection that a sync uses: at its vendor, or in the `dev` that wrote `endpoints`. */
export async function fetchLive(configured: Catalog, endpoints: Endpoints | undefined): Promise<LiveSchemas> {
  const catalog = endpoints ? pointedAt(configured, endpoints) : configured;
  const client = new SecretsManagerClient({ ...AWS_PATIENCE, ...(endpoints && accessTo(endpoints)) });
  const schemas = new Map<string, Schemas>();
  const findings: Finding[] = [];
  for (const name of Object.keys(catalog.config.connections)) {
    const variable = secretVariableOf(name);
    const given = endpoints ? undefined : process.env[variable];
    try {
      const fetched = await fetchOne(catalog, name, given ? async () => given : secretsManagerReader(client));
      if (fetched) schemas.set(name, fetched);
    } catch (error) {
      if (!(error instanceof FailureError)) throw error;
      const notes = [error.message];
      if (error.failure.code === 'SECRET' && !endpoints) {
        if (error.cause) notes.push(`AWS says: ${messageOf(error.cause).replace(/\.$/, '')}.`);
        notes.push(given ? `It was read from ${variable}.` : `You can also give it in ${variable}.`);
      }
      findings.push({ path: ['connections', name], message: notes.join(' ') });
    }
  }
  client.destroy();
  return { schemas, findings };
}

async function fetchOne(catalog: Catalog, name: string, secrets: SecretReader): Promise<Schemas | undefined> {
  const isSource = catalog.syncsAt('from', name).length > 0;
  const writers = catalog.syncsAt('to', name);
  if (!isSource && writers.length === 0) return undefined;
  showProgress(`Logging in to ${name}...`);
  const deadline = Date.now() + PATIENCE_MS;
  return {
    ...(isSource && (await catalog.connectSource(name, secrets).fetchSchemas(deadline))),
    ...(writers.length > 0 && (await catalog.connectTarget(name, secrets).fetchSchemas(writers, deadline))),
  };
}

function pointedAt({ config }: Catalog, endpoints: Endpoints): Catalog {
  const connections = Object.values(config.connections).map((connection) => {
    const running = endpoints.connections[connection.name];
    if (!running) throw finding(`The running dev has no connection ${connection.name}. Start it again.`);
    return [connection.name, { ...connection, ...running.settings }];
  });
  return new Catalog({ ...config, connections: Object.fromEntries(connections) }, connectors);
}
