import type { PGlite } from '@electric-sql/pglite';
import type { Simulator } from '../simulator.ts';
import { startEngine } from './engine.ts';
import { Gateway } from './gateway.ts';

const MOST_CONNECTIONS = 100;

/** A real PostgreSQL on loopback. It takes any password, has no TLS, and runs one transaction at a time. */
export class PostgresSimulator implements Simulator {
  readonly token = 'local';
  readonly secret = { username: 'postgres', password: 'local-password' };
  readonly server: Gateway;
  readonly #engine: PGlite;

  constructor(engine: PGlite, server: Gateway) {
    this.#engine = engine;
    this.server = server;
  }

  get url(): string {
    return `postgres://127.0.0.1:${this.server.port}/postgres`;
  }

  get settings() {
    return { url: this.url };
  }

  get calls(): number {
    return this.server.calls;
  }

  /** Runs statements at no cost in calls, and gives the rows of the last. No client may be at work. */
  async sql(statements: string): Promise<Record<string, unknown>[]> {
    return (await this.#engine.exec(statements)).at(-1)?.rows ?? [];
  }
}

export async function startPostgres(): Promise<PostgresSimulator> {
  const { PGLiteSocketServer } = await import('@electric-sql/pglite-socket');
  const db = await startEngine();
  const socket = new PGLiteSocketServer({ db, host: '127.0.0.1', port: 0, maxConnections: MOST_CONNECTIONS });
  await socket.start();
  const gateway = new Gateway(Number(socket.getServerConn().split(':')[1]), async () => {
    await socket.stop();
    await db.close();
  });
  await gateway.listen();
  return new PostgresSimulator(db, gateway);
}
