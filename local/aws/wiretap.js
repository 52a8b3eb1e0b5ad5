// Loaded into an instance to report its HTTP requests. A proxy could not follow the addresses that a
// vendor hands out, such as Salesforce's instance URL, without changing what the function sees.
import { subscribe } from 'node:diagnostics_channel';
import { brotliDecompressSync, unzipSync } from 'node:zlib';

/**
 * Collects the chunks that pass through these methods of a stream.
 * @param {object} stream
 * @param {string[]} methods
 */
function collect(stream, methods) {
  /** @type {Buffer[]} */
  const chunks = [];
  for (const method of methods) {
    const original = Reflect.get(stream, method);
    Reflect.set(stream, method, (/** @type {unknown[]} */ ...values) => {
      const [chunk] = values;
      if (typeof chunk === 'string' || chunk instanceof Uint8Array) chunks.push(Buffer.from(chunk));
      return original.apply(stream, values);
    });
  }
  return chunks;
}

/**
 * @param {Buffer[]} chunks
 * @param {unknown} encoding
 */
function textOf(chunks, encoding) {
  const bytes = Buffer.concat(chunks);
  try {
    return String(encoding ? (encoding === 'br' ? brotliDecompressSync : unzipSync)(bytes) : bytes);
  } catch {
    return `(${bytes.length} bytes of ${encoding} that could not be unpacked)`;
  }
}

/** @param {import('node:http').ClientRequest} request */
function tap(request) {
  const origin = `${request.protocol}//${request.getHeader('host')}`;
  if (origin === process.env.AWS_ENDPOINT_URL) return;
  const sent = collect(request, ['write', 'end']);
  /** @type {import('node:http').IncomingMessage | undefined} */
  let response;
  /** @type {Buffer[]} */
  let received = [];
  let isReported = false;

  const report = () => {
    if (isReported) return;
    isReported = true;
    /** @type {import('./instance.ts').Exchange} */
    const exchange = {
      method: request.method,
      url: origin + request.path,
      authorization: request.getHeader('authorization')?.toString(),
      requestBody: textOf(sent, request.getHeader('content-encoding')),
      status: response?.statusCode,
      responseBody: textOf(received, response?.headers['content-encoding']),
    };
    process.send?.({ exchange });
  };
  request.prependOnceListener('response', (incoming) => {
    response = incoming;
    received = collect(incoming, ['push']);
    incoming.prependOnceListener('end', report);
  });
  request.once('close', report);
}

subscribe('http.client.request.created', (message) => {
  tap(/** @type {{ request: import('node:http').ClientRequest }} */ (message).request);
});
