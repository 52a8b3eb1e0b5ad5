import type { Code } from 'aws-cdk-lib/aws-lambda';
import { Aws, CfnOutput, Stack } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { connectors } from '../shared/connectors/registry.ts';
import { Catalog } from '../shared/engine/catalog.ts';
import { underLedgerNames } from '../shared/engine/renames.ts';
import type { Resources } from '../shared/engine/resources.ts';
import type { Config, Connection, Sync } from '../shared/engine/settings.ts';
import { Alarms } from './alarms.ts';
import { Delivery } from './delivery.ts';
import { ENTRANCES, type Entrance } from './entrances.ts';
import { Poll } from './poll.ts';
import { Retry } from './retry.ts';
import { Storage } from './storage.ts';
import { Sweep } from './sweep.ts';

/** By the name of the metric that the handlers emit. */
const RECORD_ALARMS = {
  failed: {
    heading: 'Records failed',
    harm: 'Some records were given up on, so people see old data for them or none.',
  },
  held: {
    heading: 'Records held',
    harm: 'Deletes, cleared fields or doubtful creates wait for your decision. Until then people see old data.',
  },
  blocked: {
    heading: 'Work blocked',
    harm: 'An outage, a spent quota, a secret or a mapping has stopped a sync, so people see old data.',
  },
};

export interface GoldlineProps {
  readonly config: Config;
  /** The bundled handlers, with the same config beside them. */
  readonly code: Code;
}

/** The whole pipeline for one config. */
export class Goldline extends Construct {
  constructor(scope: Construct, id: string, { config, code }: GoldlineProps) {
    super(scope, id);
    const storage = new Storage(this, 'Storage');
    const alarms = new Alarms(this, 'Alarms');
    const catalog = new Catalog(underLedgerNames(config), connectors);
    const foundation = { catalog, code, storage, alarms };
    const connections = Object.values(config.connections);

    const deliveries = new Map<Connection, Delivery>();
    for (const connection of connections) {
      if (!Object.values(config.syncs).some(({ runsOn }) => runsOn === connection.name)) continue;
      deliveries.set(connection, new Delivery(this, { ...foundation, connection }));
    }
    const queuesOf = (syncs: readonly Sync[]) =>
      [...deliveries].flatMap(([{ name }, { work }]) =>
        syncs.some(({ runsOn }) => runsOn === name) ? work.queue : [],
      );

    const intakes = new Map<Connection, Entrance>();
    const polls: Poll[] = [];
    for (const connection of connections) {
      const { name, type } = connection;
      const workQueues = queuesOf(catalog.syncsAt('from', name));
      const entrance =
        workQueues.length > 0 && ENTRANCES[type]?.(this, { ...foundation, connection, workQueues });
      if (entrance) intakes.set(connection, entrance);
      const scheduled = queuesOf([...catalog.polledSyncs(name).keys(), ...catalog.tendedSyncs(name)]);
      if (scheduled.length > 0)
        polls.push(new Poll(this, { ...foundation, connection: name, workQueues: scheduled }));
    }
    refuseSharedQueues(intakes);

    const work = [...deliveries.values()].map((delivery) => delivery.work);
    const workQueues = work.map(({ queue }) => queue);
    const retry = new Retry(this, { ...foundation, workQueues });
    for (const { handler } of deliveries.values()) handler.allowSending([...workQueues, retry.waiting.queue]);

    const events = [...intakes.values()].flatMap((intake) => intake.ownQueue ?? []);
    const redriven = [...events, ...work, retry.waiting];
    const sweep = new Sweep(this, { ...foundation, workQueues, redriven });

    const resources: Resources = {
      table: storage.table.tableName,
      bucket: storage.bucket.bucketName,
      hashKeySecret: storage.hashKey.secretArn,
      retryQueue: retry.waiting.urls,
      eventQueues: Object.fromEntries([...intakes].map(([{ name }, intake]) => [name, intake.urls])),
      workQueues: Object.fromEntries([...deliveries].map(([{ name }, { work }]) => [name, work.urls])),
    };
    for (const { handler } of [...intakes.values(), ...deliveries.values(), ...polls, retry, sweep]) {
      handler.setResources(resources);
    }

    alarms.addForCounts(this, RECORD_ALARMS);
    const outputs = {
      Resources: Stack.of(this).toJsonString(resources),
      BucketName: storage.bucket.bucketName,
      AlarmTopicArn: alarms.topic.topicArn,
      AwsAccountId: Aws.ACCOUNT_ID,
      AwsRegion: Aws.REGION,
    };
    for (const [key, value] of Object.entries(outputs)) new CfnOutput(this, key, { key, value });
  }
}

/** Each message goes to one reader, so two connections on one queue would each miss half of their events. */
function refuseSharedQueues(intakes: Map<Connection, Entrance>): void {
  for (const [arn, readers] of Map.groupBy(intakes, ([, intake]) => intake.queue.queueArn)) {
    if (readers.length === 1) continue;
    const names = readers.map(([{ name }]) => name).join(' and ');
    throw new Error(`Connections ${names} read the same queue, ${arn}. Give each a queue of its own.`);
  }
}
