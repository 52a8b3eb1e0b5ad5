import type { Config } from '../shared/engine/settings.ts';

/** The user named a live connection that cannot be used. */
export class LiveConnectionError extends Error {}

export function secretVariableOf(connectionName: string): string {
  return `GOLDLINE_SECRET_${connectionName.toUpperCase().replaceAll('-', '_')}`;
}

/** The secret of a connection that goes to the real vendor. No error quotes it. */
export function liveSecretOf(config: Config, name: string): object {
  if (!Object.hasOwn(config.connections, name)) {
    const known = Object.keys(config.connections).join(', ');
    throw new LiveConnectionError(
      `No connection is named ${JSON.stringify(name)}. The config has: ${known}.`,
    );
  }
  const variable = secretVariableOf(name);
  const remedy = `Set it to the secret of ${name}, such as {"clientId": "...", "clientSecret": "..."}.`;
  const text = process.env[variable];
  if (!text) throw new LiveConnectionError(`${variable} is not set. ${remedy}`);
  let secret: unknown;
  try {
    secret = JSON.parse(text);
  } catch {
    // The parser's message would quote the text.
  }
  if (typeof secret === 'object' && secret !== null && !Array.isArray(secret)) return secret;
  throw new LiveConnectionError(`${variable} is not a JSON object. ${remedy}`);
}
