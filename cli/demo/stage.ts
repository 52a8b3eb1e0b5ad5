import type { PlainMessage } from '../../local/aws/aws.ts';
import type { Pipeline } from '../../local/pipeline.ts';
import type { LoggedWrite } from '../../local/simulators/salesforce/org.ts';
import { addCounts, type Counts, OUTCOMES } from '../../shared/engine/outcome.ts';
import type { Stack } from '../../shared/engine/stack.ts';
import { readStatus, type Status } from '../../shared/engine/status.ts';

/** One scene of the demo. All but its title is read from the run. */
export interface Step {
  readonly title: string;
  readonly facts: readonly string[];
  /** How the counts moved. */
  readonly outcomes: Counts;
  readonly salesforceCalls: number;
}

export interface Aftermath {
  readonly writes: readonly LoggedWrite[];
  readonly status: Status;
}

function countsOf({ syncs }: Status): Counts {
  const counts: Counts = {};
  for (const sync of Object.values(syncs)) {
    for (const outcome of OUTCOMES)
      if (outcome !== 'filtered') addCounts(counts, { [outcome]: sync[outcome] });
    for (const [why, count] of Object.entries(sync.filteredBy))
      addCounts(counts, { [`filtered (${why})`]: count });
  }
  return counts;
}

/** Plays scenes on a running pipeline, and measures what each one did. */
export class Stage {
  readonly pipeline: Pipeline;
  readonly stack: Stack;
  readonly #show: (step: Step) => void;
  #counts: Counts = {};

  constructor(pipeline: Pipeline, stack: Stack, show: (step: Step) => void) {
    this.pipeline = pipeline;
    this.stack = stack;
    this.#show = show;
  }

  async scene(
    title: string,
    act: () => unknown,
    observe: (aftermath: Aftermath) => string[] | Promise<string[]>,
  ): Promise<void> {
    const org = this.pipeline.salesforce();
    const before = { calls: org.calls, writes: org.log.length, counts: this.#counts };
    await act();
    await this.pipeline.idle();
    const status = await readStatus(this.stack, this.pipeline.config, 10);
    this.#counts = countsOf(status);
    const moves = Object.entries(this.#counts).map(
      ([name, count]) => [name, count - (before.counts[name] ?? 0)] as const,
    );
    this.#show({
      title,
      facts: await observe({ writes: org.log.slice(before.writes), status }),
      outcomes: Object.fromEntries(moves.filter(([, move]) => move > 0)),
      salesforceCalls: org.calls - before.calls,
    });
  }

  /** Takes the events of a change off the queue before anything sees them, so that they can be sent at will. */
  withholdEvents(change: () => void): PlainMessage[] {
    const queue = this.pipeline.queue(this.pipeline.endpoints.aws.eventQueueUrl ?? '');
    change();
    const messages = queue.peek();
    queue.purge();
    return messages.map(({ body, attributes }) => {
      const headers = Object.entries(attributes).map(([name, { StringValue }]) => [name, StringValue]);
      return { body, attributes: Object.fromEntries(headers) };
    });
  }
}
