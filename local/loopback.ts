import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Binds a free port on 127.0.0.1, and gives the origin. */
export async function listenOnLoopback(server: Server): Promise<string> {
  // Node's default of 5 s closes idle connections just as a client reuses them.
  server.keepAliveTimeout = 300_000;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function closeServer(server: Server): Promise<void> {
  server.close();
  server.closeAllConnections();
  await once(server, 'close');
}
