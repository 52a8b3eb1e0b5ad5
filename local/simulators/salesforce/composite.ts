import * as z from 'zod';
import type { VendorResponse } from '../server.ts';
import { badRequest, RequestRefusal, responseOrRefusal } from './errors.ts';
import { type ApiRequest, allowMethods, locate, MOST_URI_BYTES, parseBody } from './request.ts';

const MOST_SUBREQUESTS = 25;
const MOST_COLLECTIONS_AND_QUERIES = 5;
const COLLECTION_OR_QUERY = /^\/services\/data\/v[\d.]+\/(composite\/sobjects|query)/;
const REFERENCE = /@\{([^}]*)\}/g;

const subrequestSchema = z.strictObject({
  method: z.enum(['GET', 'POST', 'PATCH', 'PUT', 'DELETE']),
  url: z.string().regex(/^\/services\/data\/v\d+\.0\//),
  referenceId: z.string().regex(/^[A-Za-z0-9]\w*$/),
  httpHeaders: z.record(z.string(), z.string()).default({}),
  body: z.unknown().optional(),
});
const compositeSchema = z.strictObject({
  allOrNone: z.boolean().default(false),
  collateSubrequests: z.boolean().default(true),
  compositeRequest: z.array(subrequestSchema).min(1),
});

type Subrequest = z.output<typeof subrequestSchema>;
type Responses = Map<string, VendorResponse>;
type Serve = (request: ApiRequest) => VendorResponse;

function halted(reason: string): RequestRefusal {
  return badRequest('PROCESSING_HALTED', reason);
}

function hasFailure({ status, body }: VendorResponse): boolean {
  return status >= 400 || (Array.isArray(body) && body.some((result) => result?.success === false));
}

function usesReference({ url, body }: Subrequest): boolean {
  return url.includes('@{') || (JSON.stringify(body) ?? '').includes('@{');
}

function checkSubrequests(subrequests: readonly Subrequest[]): void {
  if (new Set(subrequests.map(({ referenceId }) => referenceId)).size < subrequests.length)
    throw badRequest('INVALID_INPUT', 'Duplicate ReferenceId provided in the request.');
  const inherited = subrequests
    .flatMap(({ httpHeaders }) => Object.keys(httpHeaders))
    .find((name) => /^(accept|authorization|content-type)$/i.test(name));
  if (inherited) throw badRequest('INVALID_INPUT', `The header ${inherited} is not allowed in a subrequest.`);
}

function referencedValue(expression: string, earlier: Responses): string {
  const [referenceId = '', ...steps] = expression.split(/[.[\]]+/).filter(Boolean);
  const response = earlier.get(referenceId);
  let value = response && response.status < 400 ? response.body : undefined;
  for (const step of steps) value = Object.getOwnPropertyDescriptor(value ?? {}, step)?.value;
  if (value === undefined || typeof value === 'object')
    throw halted(`Invalid reference specified. No value for ${expression} found in ${referenceId}.`);
  return String(value);
}

/** Any text is searched for references, a field's value too. */
function withReferences(subrequest: Subrequest, earlier: Responses): Pick<Subrequest, 'url' | 'body'> {
  if (!usesReference(subrequest)) return subrequest;
  const insert = (_key: string, value: unknown) =>
    typeof value === 'string' ? value.replace(REFERENCE, (_, path) => referencedValue(path, earlier)) : value;
  return JSON.parse(JSON.stringify({ url: subrequest.url, body: subrequest.body }), insert);
}

function toApiRequest(outer: ApiRequest, subrequest: Subrequest, earlier: Responses): ApiRequest {
  const { switches } = outer.call.org;
  const { url, body } = withReferences(subrequest, earlier);
  if (switches.subrequestUrisAreCapped && Buffer.byteLength(url) > MOST_URI_BYTES)
    throw new RequestRefusal(414, 'URI_TOO_LONG', 'The URI is too long.');
  const ownHeaders = Object.entries(subrequest.httpHeaders)
    .map(([name, value]) => [name.toLowerCase(), value] as const)
    .filter(([name]) => switches.subrequestHeadersApply || !name.startsWith('sforce-'));
  return {
    ...locate(new URL(url, 'http://localhost')),
    call: outer.call,
    method: subrequest.method,
    headers: {
      ...(switches.subrequestsInheritHeaders ? outer.headers : {}),
      ...Object.fromEntries(ownHeaders),
    },
    body,
  };
}

function run(outer: ApiRequest, subrequests: readonly Subrequest[], stopsAtFailure: boolean, serve: Serve) {
  const responses: Responses = new Map();
  for (const subrequest of subrequests) {
    const response = responseOrRefusal(() => serve(toApiRequest(outer, subrequest, responses)));
    responses.set(subrequest.referenceId, response);
    if (stopsAtFailure && hasFailure(response)) break;
  }
  return responses;
}

function entry(referenceId: string | null, { status, headers = {}, body = null }: VendorResponse) {
  return { body, httpHeaders: headers, httpStatusCode: status, referenceId };
}

function overLimit(message: string, failsRequest: boolean): VendorResponse {
  const { response } = badRequest('LIMIT_EXCEEDED', message);
  return failsRequest ? response : { status: 200, body: { compositeResponse: [entry(null, response)] } };
}

export function serveComposite(request: ApiRequest, serve: Serve): VendorResponse {
  allowMethods(request, 'POST');
  const { org } = request.call;
  const {
    allOrNone,
    collateSubrequests,
    compositeRequest: subrequests,
  } = parseBody(request, compositeSchema);
  checkSubrequests(subrequests);
  if (subrequests.length > MOST_SUBREQUESTS)
    return overLimit(`A request can't contain more than ${MOST_SUBREQUESTS} operations.`, false);
  if (subrequests.filter(({ url }) => COLLECTION_OR_QUERY.test(url)).length > MOST_COLLECTIONS_AND_QUERIES) {
    const message = `A request can't contain more than ${MOST_COLLECTIONS_AND_QUERIES} collections or queries.`;
    return overLimit(message, org.switches.sixthCollectionFailsRequest);
  }

  const reorders = collateSubrequests && org.switches.collationReorders && !subrequests.some(usesReference);
  const order = reorders ? subrequests.toReversed() : subrequests;
  const stands = (responses: Responses) => !allOrNone || !responses.values().some(hasFailure);
  const responses = org.transaction(
    () => run(request, order, allOrNone || org.switches.failureHaltsSiblings, serve),
    stands,
  );
  const wasRolledBack = !stands(responses);
  // The failed subrequest keeps its own body, where rolled-back records still show success.
  const compositeResponse = subrequests.map(({ referenceId }) => {
    const response = responses.get(referenceId);
    if (response && (!wasRolledBack || hasFailure(response))) return entry(referenceId, response);
    return entry(referenceId, halted('Another operation in the same transaction failed.').response);
  });
  const records = responses.values().reduce((sum, response) => sum + (response.records ?? 0), 0);
  return { status: 200, body: { compositeResponse }, records };
}
