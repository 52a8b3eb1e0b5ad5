import {
  DeduplicationScope,
  FifoThroughputLimit,
  type IQueue,
  Queue,
  QueueEncryption,
} from 'aws-cdk-lib/aws-sqs';
import { Duration, RemovalPolicy } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import type { Alarms } from './alarms.ts';
import { optionsOf } from './options.ts';

/** Longer than the 15 minutes for which a retry can be delayed, plus a few failed receives. */
const LONGEST_WAIT = Duration.minutes(30);

const HIGH_THROUGHPUT_FIFO = {
  fifo: true,
  deduplicationScope: DeduplicationScope.MESSAGE_GROUP,
  fifoThroughputLimit: FifoThroughputLimit.PER_MESSAGE_GROUP_ID,
};

export interface RedrivenQueueProps {
  readonly alarms: Alarms;
  /** What the messages are, in the words of an alarm: "Changes bound for crm". */
  readonly carries: string;
  readonly fifo: boolean;
  readonly visibilitySeconds: number;
  readonly maxReceiveCount: number;
}

/** A queue with its dead-letter queue, which the sweep empties back into it. */
export class RedrivenQueue extends Construct {
  readonly queue: Queue;
  readonly deadLetters: Queue;

  constructor(scope: Construct, id: string, props: RedrivenQueueProps) {
    super(scope, id);
    const key = optionsOf(this).encryptionKey;
    const settings = {
      ...(props.fifo ? HIGH_THROUGHPUT_FIFO : {}),
      encryption: key ? QueueEncryption.KMS : QueueEncryption.SQS_MANAGED,
      encryptionMasterKey: key,
      enforceSSL: true,
      retentionPeriod: Duration.days(14),
      // Taking a connection out of the config must not throw away the changes that still wait for it.
      removalPolicy: RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE,
    };
    this.deadLetters = new Queue(this, 'DeadLetters', settings);
    this.queue = new Queue(this, 'Default', {
      ...settings,
      visibilityTimeout: Duration.seconds(props.visibilitySeconds),
      deadLetterQueue: { queue: this.deadLetters, maxReceiveCount: props.maxReceiveCount },
    });

    watchAge(this, this.queue, props);
  }

  get urls(): { url: string; deadLetterUrl: string } {
    return { url: this.queue.queueUrl, deadLetterUrl: this.deadLetters.queueUrl };
  }
}

export function watchAge(
  owner: Construct,
  queue: IQueue,
  { alarms, carries }: Pick<RedrivenQueueProps, 'alarms' | 'carries'>,
): void {
  alarms.add(owner, {
    heading: 'Queue falling behind',
    harm: `${carries} have waited over ${LONGEST_WAIT.toHumanString()}, so people see old data.`,
    metric: queue.metricApproximateAgeOfOldestMessage(),
    when: { above: LONGEST_WAIT.toSeconds() },
  });
}
