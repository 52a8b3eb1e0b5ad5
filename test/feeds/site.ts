import { stringify } from 'yaml';
import { explain } from '../../shared/operations/explain.ts';
import { decideOnFiles, findHeldFiles } from '../../shared/operations/files.ts';
import { openSite } from '../../shared/operations/site.ts';
import { landingOf } from '../files/landing.ts';
import { startTestPipeline } from '../local/start.ts';

export const DAY_MS = 86_400_000;
export const at = (name) => `${name}@example.com`;

export function feedsConfig(feeds, more = {}) {
  const email = { type: 'marketing-cloud', authUrl: 'https://mc.example.com', secret: 'goldline/mc' };
  const listed = feeds.map((feed) => ({ connection: 'email', list: feed.folder, ...feed }));
  return stringify({ name: 'test', connections: { email }, feeds: listed, ...more });
}

/** The real stack with these feeds, each of which has a list that is named as its folder. The caller closes it. */
export async function startFeeds(feeds, more = {}) {
  const config = feedsConfig(feeds, more);
  const pipeline = await startTestPipeline(config, { maxWorkers: 1 });
  const account = pipeline.simulator('marketing-cloud');
  const stack = openSite(pipeline.resources, pipeline.config, { access: pipeline.clientOptions });
  const landing = landingOf(pipeline);
  const stampOf = (time) => new Date(time).toISOString().slice(0, 19).replace('T', '_').replaceAll(':', '-');
  /** A row is a name, or a name and its further cells. */
  const csv = (header, rows) => [header, ...rows.map((row) => [row].flat()).map(line(header))].join('\n');
  const line =
    (header) =>
    ([name, ...cells]) =>
      header.split(',').map((_, place) => (place === 0 ? at(name) : (cells[place - 1] ?? '')));

  const site = {
    config,
    pipeline,
    account,
    stack,
    landing,
    /** A time later than any that this has given. */
    now() {
      pipeline.clock.advance(2000);
      return pipeline.clock.now();
    },
    passDays: (days) => pipeline.clock.advance(days * DAY_MS),
    listFile: (folder, rows, time = site.now()) => [
      `${folder}/subscriber-list--${stampOf(time)}.csv`,
      csv('emailAddress,time', rows),
    ],
    unsubscribeFile: (rows, time = site.now()) => [
      `global-unsubscribe-${stampOf(time)}.csv`,
      csv('emailAddress,time,reason', rows),
    ],
    send: (...given) => landing.drop(...site.listFile(...given)),
    unsubscribe: (...given) => landing.drop(...site.unsubscribeFile(...given)),
    /** The names of those whom a send to the list would reach. */
    mailed: (list) =>
      account
        .members(list)
        .filter(
          ({ status, subscriberKey }) => status === 'Active' && site.statusOf(subscriberKey) === 'Active',
        )
        .map(({ emailAddress }) => emailAddress.split('@')[0])
        .sort(),
    statusOf: (key) => account.subscriber(key)?.status,
    story: async (sync, name) => (await explain(stack, at(name), { sync })).items[0],
    held: () => findHeldFiles(stack, 'feeds'),
    async reject() {
      await decideOnFiles(stack, await site.held(), false);
      await pipeline.idle();
    },
  };
  return site;
}
