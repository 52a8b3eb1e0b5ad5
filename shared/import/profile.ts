import type { Draft } from './draft.ts';
import type { Part } from './json-file.ts';
import type { Report } from './report.ts';

export interface Profile {
  readonly reltio: Draft;
  readonly salesforce: Draft;
  readonly tenant: string;
  readonly mergeService: string | undefined;
  readonly linkDuplicates: boolean;
  readonly skipsEmptyValues: boolean;
}

const NOTHING = 'Nothing.';
const SECRET = [
  'Credentials are never copied.',
  "Put an OAuth client in the connection's secret: docs/deploy.md.",
] as const;
const PACING = ['Goldline sizes and paces its own calls.', 'To lower the load, lower shards.'] as const;
const ALARMS = [
  'Goldline reports through alarms, logs and `goldline status`.',
  "Subscribe to the stack's alarm topic.",
] as const;
const INTERNAL = ["It concerns the connector's own workings.", NOTHING] as const;
const UNDOCUMENTED = [
  'The connector does not document what it does.',
  'Ask Reltio, if you set it on purpose.',
] as const;

type Reasons = readonly (readonly [keys: string, reason: readonly [message: string, action: string]])[];

/** The keys that have no counterpart, by section. */
const WITHOUT_COUNTERPART: Readonly<Record<'top' | 'reltio' | 'salesforce' | 'reporting', Reasons>> = {
  top: [
    ['statisticsEnabled statisticsEnable', ALARMS],
    ['alias', INTERNAL],
    [
      'reltioSQS',
      ["The connector's queue cannot be shared.", 'Give Goldline a queue of its own: docs/deploy.md.'],
    ],
  ],
  reltio: [
    ['password authToken clientId clientSecret', SECRET],
    ['batchSize maxapicall apicallTime', PACING],
    ['skipUnchangedAttributes', ['Goldline sends only what has changed.', NOTHING]],
    ['maxObjectsToUpdateZero mergeCheck mergeMoveToWinner workflowUrl', UNDOCUMENTED],
    [
      'rdmUrl rdmTenant rdmSource rdmUpdateInterval',
      [
        'Goldline reads lookup codes from the entity, and does not call RDM.',
        'Compare the picklist values in a preview.',
      ],
    ],
  ],
  salesforce: [
    ['user password', SECRET],
    ['checkFieldsChanged', ['Goldline sends only edits of mapped fields.', NOTHING]],
    ['useBulkFrom fetchSize maxRequest', PACING],
    ['namespace name processingTimeout sessiontimeout', INTERNAL],
  ],
  reporting: [
    ['email reportConnection reportProfileChanges logSyncErrors logSyncErrorsToActivityLog', ALARMS],
  ],
};

function reportTheRest(section: Part, reasons: Reasons, report: Report): void {
  for (const [keys, reason] of reasons) {
    for (const key of keys.split(' ')) {
      const part = section.get(key);
      if (part) report.add('left-out', part, ...reason);
    }
  }
  report.addUnreadKeys(section);
}

/** The file is one profile, or a tenant's profiles by name. */
function chooseProfile(file: Part, wanted: string | undefined, report: Report): Part {
  const isProfile = (part: Part) =>
    part.type === 'object' && part.entries().some(([key]) => key === 'reltio' || key === 'salesforce');
  if (isProfile(file)) return file;
  const profiles = file.type === 'object' ? file.entries().filter(([, part]) => isProfile(part)) : [];
  if (profiles.length === 0)
    throw file.error('This is not a profile, which has the keys reltio and salesforce.');
  const chosen = profiles.find(([name]) => name === wanted || (!wanted && profiles.length === 1));
  if (!chosen) {
    const fault = wanted
      ? `There is no profile ${wanted}.`
      : 'The file holds several profiles, and a mapping belongs to one.';
    throw file.error(`${fault} Give --profile-name one of: ${profiles.map(([name]) => name).join(', ')}.`);
  }
  for (const [name, part] of profiles) {
    file.get(name);
    if (part !== chosen[1])
      report.add(
        'left-out',
        part,
        'This is another profile.',
        'Import it with its own mapping, into another folder.',
      );
  }
  report.addUnreadKeys(file);
  return chosen[1];
}

/** A password or a token in an address stays behind. */
function readUrl(part: Part, report: Report): URL {
  const url = URL.parse(part.text());
  if (!url?.host) throw part.error('This must be an https:// address.');
  if (url.username || url.password || url.search || url.hash)
    report.add('left-out', part, 'The credentials or the query in this address were not copied.', SECRET[1]);
  return new URL(url.pathname.replace(/^\/+/, '/'), `${url.protocol}//${url.host}`);
}

function copy(draft: Draft, key: string, part: Part | undefined, value: unknown): void {
  if (!part || value === undefined || value === '') return;
  draft.settings[key] = value;
  draft.origins.set(key, part);
}

function noteIfStopped(section: Part, target: string, report: Report): void {
  if (report.flag(section, 'syncEnabled', true)) return;
  const action = `Find out why before a sync to ${target} goes live.`;
  report.add('check', section.need('syncEnabled'), `The connector was not sending to ${target}.`, action);
}

function readPollMinutes(part: Part, report: Report): number {
  const minutes = Math.max(1, Math.floor(part.count() / 60));
  if (minutes * 60 !== part.count())
    report.add('changed', part, `Polls are whole minutes apart, so pollMinutes is ${minutes}.`, NOTHING);
  return minutes;
}

function readReltio(section: Part, report: Report): Draft {
  const draft: Draft = { origin: section, settings: { type: 'reltio' }, origins: new Map() };
  const carry = (theirs: string, ours: string, read: (part: Part) => unknown) =>
    copy(draft, ours, section.get(theirs), report.setting(section.get(theirs), read));
  const address = (part: Part) => readUrl(part, report).href.replace(/\/$/, '');
  copy(draft, 'tenantUrl', section.need('tenantUrl'), address(section.need('tenantUrl')));
  carry('authUrl', 'authUrl', address);
  carry('username', 'serviceUser', (part) => part.text());
  carry('deltaFiltering', 'deltaFiltering', (part) => part.flag());
  carry('maxRetries', 'maxRetries', (part) => part.count());
  carry('delayBetweenRetries', 'delayBetweenRetries', (part) => part.count());

  const user = draft.origins.get('serviceUser');
  if (user) {
    report.add(
      'check',
      user,
      "This user's changes are ignored, as before. Goldline writes as its own API client.",
      "Add that client's name to serviceUser.",
    );
  } else {
    report.add(
      'check',
      section,
      'The profile names no service user.',
      "Set serviceUser to the connector's user and Goldline's API client.",
    );
  }
  noteIfStopped(section, 'Salesforce', report);
  return draft;
}

function readSalesforce(section: Part, report: Report): Draft {
  const draft: Draft = { origin: section, settings: { type: 'salesforce' }, origins: new Map() };
  const login = section.need('loginUrl');
  // The connector's address may end in the path of the SOAP login.
  const { origin, hostname } = readUrl(login, report);
  copy(draft, 'loginUrl', login, origin);
  if (/^(login|test)\.salesforce\.com$/.test(hostname))
    report.add(
      'check',
      login,
      `A client credentials login does not work at ${hostname}.`,
      "Set loginUrl to the org's My Domain address.",
    );
  const retries = section.get('numRetries');
  copy(
    draft,
    'maxRetries',
    retries,
    report.setting(retries, (part) => part.count()),
  );
  const pollTime = section.get('pollTime');
  const pollMinutes = report.setting(pollTime, (part) => readPollMinutes(part, report));
  copy(draft, 'pollMinutes', pollTime, pollMinutes);
  noteIfStopped(section, 'Reltio', report);
  return draft;
}

export function readProfile(file: Part, wanted: string | undefined, report: Report): Profile {
  const top = chooseProfile(file, wanted, report);
  const sections = { top, reltio: top.need('reltio'), salesforce: top.need('salesforce') };
  const reltio = readReltio(sections.reltio, report);
  const service = report.setting(sections.salesforce.get('customMergeService'), (part) => part.text());
  const profile = {
    reltio,
    salesforce: readSalesforce(sections.salesforce, report),
    tenant: String(reltio.settings.tenantUrl).replace(/^.*\//, ''),
    mergeService: service
      ? `/services/apexrest/${service.replace(/^\/?(services\/apexrest\/)?|\/$/g, '')}`
      : undefined,
    linkDuplicates: report.flag(sections.salesforce, 'autoLinkForDuplicateRecord'),
    skipsEmptyValues: report.flag(sections.reltio, 'skipNestedAttributesOnFieldNull'),
  };
  report.setting(top.get('reporting'), (part) => reportTheRest(part, WITHOUT_COUNTERPART.reporting, report));
  for (const name of ['top', 'reltio', 'salesforce'] as const)
    reportTheRest(sections[name], WITHOUT_COUNTERPART[name], report);
  return profile;
}
