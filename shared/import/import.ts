import { checkConfig } from '../config/check.ts';
import type { Finding } from '../config/problems.ts';
import type { Model } from '../connectors/reltio/model.ts';
import type { Describe } from '../connectors/salesforce/describe.ts';
import { toConfigText } from './config-text.ts';
import {
  CLOSED_FILTER,
  type Draft,
  type DraftSync,
  FIELD_ACTION,
  FILTER_ACTION,
  RELTIO,
  SALESFORCE,
  SYNC_ACTION,
} from './draft.ts';
import { readMapping } from './items.ts';
import { parseJsonFile } from './json-file.ts';
import { startTypesIn } from './lookups.ts';
import { readProfile } from './profile.ts';
import { type Note, Report } from './report.ts';

export interface InputFile {
  readonly name: string;
  readonly text: string;
}

export interface ImportOptions {
  readonly profile: InputFile;
  readonly mapping: InputFile;
  /** Which one to take from a file of several profiles. */
  readonly profileName?: string | undefined;
  /** The tenant's saved configuration, the org's describes, and the `schemas` folder that the config is to name. */
  readonly saved?:
    | {
        readonly folder: string;
        readonly configuration: unknown;
        readonly model: Model;
        readonly describes: readonly Describe[];
      }
    | undefined;
}

export interface Imported {
  /** The config as YAML. Undefined when no sync could be carried over. */
  readonly text: string | undefined;
  readonly syncs: readonly string[];
  readonly notes: readonly Note[];
}

function mendConnection(draft: Draft, { path, message }: Finding, report: Report): void {
  const key = String(path[2]);
  const origin = draft.origins.get(key) ?? draft.origin;
  if (key.endsWith('Url')) throw origin.error(`${key} ${message}`);
  draft.settings[key] = undefined;
  report.add(
    'left-out',
    origin,
    `${key} ${message}`,
    'The default applies. Set another value if you need one.',
  );
}

/** Takes out the least that mends a finding. False when the whole sync must go. */
function mendSync(sync: DraftSync, { path, message }: Finding, report: Report): boolean {
  const [, , key, field] = path.map(String);
  const place = path.slice(2).join('.');
  const isField = key === 'fields' && field !== undefined;
  const action = isField ? FIELD_ACTION : key === 'filter' ? FILTER_ACTION : SYNC_ACTION;
  const whole = action === SYNC_ACTION ? `The sync ${sync.name} was left out. ` : '';
  report.add('left-out', sync.origins.get(place) ?? sync.origin, `${whole}${place}: ${message}`, action);
  if (key === 'filter') sync.settings.filter = CLOSED_FILTER;
  if (isField) {
    delete sync.settings.fields?.[field];
    sync.leftOut.push(field);
  }
  return action !== SYNC_ACTION;
}

/** Throws an `ImportError` when a file cannot be used at all. */
export function importReltioConnector({ profile, mapping, profileName, saved }: ImportOptions): Imported {
  const report = new Report();
  const settings = readProfile(parseJsonFile(profile.name, profile.text), profileName, report);
  const tenant = {
    model: saved?.model,
    startTypes: startTypesIn(saved?.configuration),
    describes: saved?.describes ?? [],
  };
  let { syncs, crosswalkSource } = readMapping(
    parseJsonFile(mapping.name, mapping.text),
    settings,
    tenant,
    report,
  );

  // Each org on a tenant has its own source, and so gets a stack and secrets of its own.
  const name = `${settings.tenant.slice(0, 18)}-${crosswalkSource}`
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .replace(/^(?![a-z])/, 't')
    .slice(0, 40);
  const { reltio, salesforce } = settings;
  reltio.settings.secret = `goldline/${name}/reltio`;
  Object.assign(salesforce.settings, { crosswalkSource, secret: `goldline/${name}/salesforce` });

  // What the config's own checks refuse is taken out and reported, so that the result always loads.
  while (syncs.length > 0) {
    const config = {
      name,
      schemas: saved?.folder,
      connections: { [RELTIO]: reltio.settings, [SALESFORCE]: salesforce.settings },
      syncs: Object.fromEntries(syncs.map((sync) => [sync.name, sync.settings])),
    };
    const { findings } = checkConfig(config);
    if (findings.length === 0)
      return { text: toConfigText(config, syncs), syncs: Object.keys(config.syncs), notes: report.notes };
    for (const finding of findings) {
      const [section, entry] = finding.path;
      const sync = syncs.find((one) => one.name === entry);
      if (section === 'connections') mendConnection(entry === RELTIO ? reltio : salesforce, finding, report);
      else if (section !== 'syncs') throw new Error(`The imported config is not valid: ${finding.message}`);
      else if (sync && !mendSync(sync, finding, report)) syncs = syncs.filter((one) => one !== sync);
    }
  }
  return { text: undefined, syncs: [], notes: report.notes };
}
