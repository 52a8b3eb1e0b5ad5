import { unzipSync } from 'node:zlib';
import type { VendorRequest, VendorResponse } from '../server.ts';
import { BulkJobs } from './bulk.ts';
import { serveCollection } from './collections.ts';
import { serveComposite } from './composite.ts';
import { type Call, startCall } from './draft.ts';
import { badRequest, notFound, RequestRefusal, responseOrRefusal } from './errors.ts';
import { type MergeServiceControls, serveMergeService } from './merge-service.ts';
import type { OAuth } from './oauth.ts';
import type { Org } from './org.ts';
import { Queries } from './query.ts';
import { API_VERSIONS, type ApiRequest, allowMethods, locate } from './request.ts';
import { serveSingleRow } from './single-row.ts';
import { serveSoap } from './soap-api.ts';
import type { User } from './table.ts';

function versionList() {
  return API_VERSIONS.map((version) => {
    // Three releases a year, counted from 29.0: Winter '14.
    const releases = Number(version) - 29;
    const year = 14 + Math.floor(releases / 3);
    const label = `${['Winter', 'Spring', 'Summer'][releases % 3]} '${year}`;
    return { label, url: `/services/data/v${version}`, version };
  });
}

function invalidSession(): RequestRefusal {
  return new RequestRefusal(401, 'INVALID_SESSION_ID', 'Session expired or invalid');
}

function readJson({ headers, body }: VendorRequest): unknown {
  if (body.length === 0) return undefined;
  if (!headers['content-type']?.startsWith('application/json'))
    throw new RequestRefusal(
      415,
      'UNSUPPORTED_MEDIA_TYPE',
      `MediaType of '${headers['content-type']}' is not supported`,
    );
  try {
    const isCompressed = /^(gzip|deflate)$/.test(headers['content-encoding'] ?? '');
    return JSON.parse((isCompressed ? unzipSync(body) : body).toString());
  } catch (error) {
    throw badRequest('JSON_PARSER_ERROR', String(error));
  }
}

/** The front door: sessions, limits and routing. Node's own 431 is the cap of 16,384 bytes on URI and headers. */
export class RestApi {
  readonly quota = { used: 0, max: 115_000 };
  calls = 0;
  concurrencyRefusals = 0;

  readonly mergeService: MergeServiceControls = { refusal: undefined, keeps: 'first' };

  readonly bulk = new BulkJobs();

  readonly #org: Org;
  readonly #oauth: OAuth;
  readonly #queries = new Queries();

  constructor(org: Org, oauth: OAuth) {
    this.#org = org;
    this.#oauth = oauth;
  }

  serve(request: VendorRequest): VendorResponse {
    const { pathname } = request.url;
    if (pathname === '/services/oauth2/token') return this.#oauth.serveToken(request);
    if (/^\/services\/data\/?$/.test(pathname)) return { status: 200, body: versionList() };
    if (pathname.startsWith('/services/Soap/'))
      return serveSoap(request, (token) => this.#openSoapCall(token));
    const isApex = /^\/services\/apexrest\/[^/]/.test(pathname);
    if (!isApex && !pathname.startsWith('/services/data/')) return notFound().response;
    const user = this.#oauth.userOf(request);
    if (!user) return invalidSession().response;

    this.calls++;
    const response = responseOrRefusal(() =>
      isApex ? this.#serveApex(request, user) : this.#serveData(request, user),
    );
    const { used, max } = this.quota;
    const more = this.#org.switches.limitInfoHasMoreEntries
      ? `; per-app-api-usage=${used}/${max * 2}(appName=app)`
      : '';
    return {
      ...response,
      headers: {
        ...response.headers,
        date: new Date(this.#org.now()).toUTCString(),
        'sforce-limit-info': `api-usage=${used}/${max}${more}`,
      },
    };
  }

  #openSoapCall(token: string): Call {
    const user = this.#oauth.userOfToken(token);
    if (!user) throw invalidSession();
    this.calls++;
    this.#admit(false);
    return startCall(this.#org, user);
  }

  #serveApex(sent: VendorRequest, user: User): VendorResponse {
    this.#admit(false);
    const request = { call: startCall(this.#org, user), method: sent.method, body: readJson(sent) };
    return serveMergeService(request, this.mergeService);
  }

  #serveData(sent: VendorRequest, user: User): VendorResponse {
    const place = locate(sent.url);
    const [resource, ...rest] = place.path;
    this.#admit(resource === 'limits' && this.#org.switches.limitsAnswerWhenSpent);
    const { method, headers } = sent;
    const isUpload = resource === 'jobs' && method === 'PUT';
    const body = isUpload ? sent.body : readJson(sent);
    const request = { ...place, call: startCall(this.#org, user), method, headers, body };
    if (resource === 'jobs') return this.bulk.serve(request);
    if (resource === 'limits') return this.#limits(request);
    if (resource === 'composite' && rest.length === 0)
      return serveComposite(request, (inner) => this.#route(inner));
    return this.#route(request);
  }

  #admit(ignoresQuota: boolean): void {
    const refusal = (limit: string) =>
      new RequestRefusal(403, 'REQUEST_LIMIT_EXCEEDED', `${limit} Limit exceeded.`);
    if (this.concurrencyRefusals > 0) {
      this.concurrencyRefusals--;
      throw refusal('ConcurrentPerOrgLongTxn');
    }
    if (this.quota.used >= this.quota.max && !ignoresQuota) throw refusal('TotalRequests');
    this.quota.used++;
    this.#org.purgeExpired();
  }

  #limits(request: ApiRequest): VendorResponse {
    allowMethods(request, 'GET');
    const { used, max } = this.quota;
    return { status: 200, body: { DailyApiRequests: { Max: max, Remaining: Math.max(max - used, 0) } } };
  }

  /** The routes that a Composite call may hold too. */
  #route(request: ApiRequest): VendorResponse {
    const [resource, kind] = request.path;
    if (resource === 'sobjects') return serveSingleRow(request);
    if (resource === 'composite' && kind === 'sobjects') return serveCollection(request);
    if (resource === 'query' || resource === 'queryAll') return this.#queries.serve(request);
    throw notFound();
  }
}
