import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { closeServer, listenOnLoopback } from '../loopback.ts';
import { OPERATOR_ACCESS_KEY } from './account.ts';
import {
  AwsError,
  type AwsInterceptor,
  BrokenConnection,
  encodings,
  type Json,
  type JsonService,
  notEmulated,
  type Permission,
  type ServiceName,
} from './call.ts';
import { DynamoDb } from './dynamodb.ts';
import type { Instance } from './instance.ts';
import { allows, type Policy } from './policy.ts';
import { describeS3Request, S3, type S3Answer } from './s3.ts';
import { SecretsManager } from './secrets.ts';
import { Sqs } from './sqs.ts';

/** By the first part of the `X-Amz-Target` header. */
const JSON_SERVICES: Readonly<Record<string, Exclude<ServiceName, 's3'>>> = {
  AmazonSQS: 'sqs',
  DynamoDB_20120810: 'dynamodb',
  secretsmanager: 'secretsmanager',
};

interface Request {
  readonly service: ServiceName;
  readonly action: string;
  readonly input: Json;
  permissions(): Permission[];
  perform(input: Json): Json | Promise<Json>;
}

/** One loopback address for every service. Functions and commands are held to their policies, and no other client. */
export class Endpoint {
  origin = '';
  operatorPolicy: Policy = [];
  intercept: AwsInterceptor | undefined;
  /** Calls by functions, under names such as `sqs:SendMessageBatch`. */
  readonly calls: Record<string, number> = {};
  /** By access key. Ended ones stay, so that a dead function's last request is not taken for an outsider's. */
  readonly instances = new Map<string, Instance>();
  readonly sqs = new Sqs();
  readonly dynamodb = new DynamoDb();
  readonly secretsmanager = new SecretsManager();
  readonly s3 = new S3();

  readonly #server = createServer((incoming, outgoing) => {
    // The SDK would take a skipped clock for a skewed one, and repeat refused calls.
    outgoing.sendDate = false;
    const chunks: Buffer[] = [];
    incoming.on('data', (chunk: Buffer) => chunks.push(chunk));
    incoming.on('end', () => {
      this.#serve(incoming, Buffer.concat(chunks), outgoing).catch((error: unknown) => {
        refuse(incoming, outgoing, error);
      });
    });
  });

  async listen(): Promise<void> {
    this.origin = await listenOnLoopback(this.#server);
  }

  close(): Promise<void> {
    return closeServer(this.#server);
  }

  async #serve(incoming: IncomingMessage, body: Buffer, outgoing: ServerResponse): Promise<void> {
    const accessKey = /Credential=([^/]+)/.exec(incoming.headers.authorization ?? '')?.[1];
    const instance = this.instances.get(accessKey ?? '');
    const request = isJson(incoming)
      ? this.#jsonRequest(incoming, body, instance)
      : this.#s3Request(incoming, body);
    const denial =
      accessKey === OPERATOR_ACCESS_KEY && denialOf(request, 'the operator', this.operatorPolicy);
    if (denial) throw denial;
    const answer = await this.#call(request, instance);
    if (isJson(incoming)) return sendJson(outgoing, 200, answer);
    const { status, headers, body: content } = answer as S3Answer;
    outgoing.writeHead(status, headers).end(content);
  }

  #jsonRequest(incoming: IncomingMessage, body: Buffer, instance: Instance | undefined): Request {
    const target = String(incoming.headers['x-amz-target']);
    const [prefix = '', action = ''] = target.split('.');
    const name = JSON_SERVICES[prefix];
    if (!name) throw notEmulated(target);
    const service: JsonService = this[name];
    const caller = { invocation: instance?.invocation, hasHungUp: () => incoming.socket.destroyed };
    const input = parseJson(body);
    return {
      service: name,
      action,
      input,
      permissions: () => service.permissions(action, input),
      perform: (given) => service.perform(action, given, caller),
    };
  }

  #s3Request(incoming: IncomingMessage, body: Buffer): Request {
    const { permission, ...input } = describeS3Request(incoming);
    return {
      service: 's3',
      action: permission.action.replace('s3:', ''),
      input,
      permissions: () => [permission],
      perform: () => this.s3.perform(incoming, body),
    };
  }

  #call(request: Request, instance: Instance | undefined): Json | Promise<Json> {
    const { service, action, input, perform } = request;
    if (!instance) return perform(input);
    const { name: functionName, policy } = instance.definition;
    const counted = `${service}:${action}`;
    this.calls[counted] = (this.calls[counted] ?? 0) + 1;
    const denial = denialOf(request, functionName, policy);
    if (denial) {
      instance.reportError(denial.message);
      throw denial;
    }
    if (!this.intercept) return perform(input);
    return this.intercept({ functionName, service, action, input }, async (given = input) => perform(given));
  }
}

function denialOf({ service, permissions }: Request, caller: string, policy: Policy): AwsError | undefined {
  const denied = permissions().find((permission) => !allows(policy, permission));
  if (!denied) return undefined;
  const reason = `${caller} is not authorized to perform ${denied.action} on ${denied.resource}`;
  return service === 's3' || service === 'sqs'
    ? new AwsError('AccessDenied', reason, 403)
    : new AwsError('AccessDeniedException', reason);
}

function isJson(incoming: IncomingMessage): boolean {
  return 'x-amz-target' in incoming.headers;
}

function parseJson(body: Buffer): Json {
  try {
    return { ...JSON.parse(body.toString()) };
  } catch {
    throw new AwsError('SerializationException', 'The request body is not JSON.');
  }
}

function send(
  outgoing: ServerResponse,
  status: number,
  type: string,
  parts: readonly (string | Buffer)[],
): void {
  const bytes = parts.reduce((sum, part) => sum + Buffer.byteLength(part), 0);
  outgoing.writeHead(status, { 'content-type': type, 'content-length': bytes });
  for (const part of parts) outgoing.write(part);
  outgoing.end();
}

function sendJson(outgoing: ServerResponse, status: number, answer: Json): void {
  send(outgoing, status, 'application/x-amz-json-1.0', encodings.get(answer) ?? [JSON.stringify(answer)]);
}

function refuse(incoming: IncomingMessage, outgoing: ServerResponse, error: unknown): void {
  if (!(error instanceof AwsError)) {
    if (!(error instanceof BrokenConnection)) console.error('The local AWS endpoint failed:', error);
    outgoing.destroy();
  } else if (isJson(incoming)) {
    sendJson(outgoing, error.status, { __type: error.code, message: error.message });
  } else {
    const message = error.message.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    const xml = `<Error><Code>${error.code}</Code><Message>${message}</Message></Error>`;
    send(outgoing, error.status, 'application/xml', [xml]);
  }
}
