import { type Bench, scaled } from './bench.ts';
import { GOLDLINE } from './contenders.ts';
import { onStage } from './stage.ts';

const ENTITIES = 10_000;

/** Every synced entity has changed, and its event waits in the queue. Then the same events come again. */
export const backlog: Bench = (contender, settings) =>
  onStage(contender, settings, async (stage, population) => {
    await stage.createSynced(() => population.create(scaled(ENTITIES, settings)));
    const events = stage.eventsOf(() => {
      for (const contact of population.contacts) population.changeMapped(contact);
    });
    const first = await stage.drain('backlog', events);
    const again = await stage.drain('backlog-again', events);
    if (contender === GOLDLINE && again.written !== 0) {
      throw new Error(`The same events, sent again, wrote ${again.written} records.`);
    }
    return [first, again];
  });

/** Salesforce has none of the entities yet. */
export const backlogNew: Bench = (contender, settings) =>
  onStage(contender, settings, async (stage, population) => {
    if (settings.leanEvents && contender.batchSizes) stage.batchSize = contender.batchSizes.leanCreates;
    const events = stage.eventsOf(() => population.create(scaled(ENTITIES, settings)));
    return [await stage.drain('backlog-new', events)];
  });
