import { useMemo, useState } from 'react';
import { sum } from '../../../shared/engine/sum.ts';
import { addressOf, goTo, Link, useAddress } from '../address.tsx';
import { type Answer, LIVE_MS, useAnswer, useLayout } from '../api.ts';
import { fullTime, number } from '../format.ts';
import { Card } from '../parts/card.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { Chart, type Series } from './chart.tsx';

type Steps = Answer<'trend'>;

const SPANS = { day: '24 hours', month: '30 days' } as const;
const STEP_MS = { day: 5 * 60_000, month: 240 * 60_000 };

const SERIES = [
  { name: 'Delivered', tone: 'gold', outcomes: ['delivered', 'accepted'], isLevel: false },
  { name: 'Spared', tone: 'filtered', outcomes: ['unchanged', 'filtered', 'stale'], isLevel: false },
  { name: 'Waiting or held', tone: 'waiting', outcomes: ['waiting', 'held'], isLevel: true },
  { name: 'Failed', tone: 'failed', outcomes: ['failed'], isLevel: true },
] as const;

function seriesOf(steps: Steps, only: string | undefined): Series[] {
  const chosen = steps.map(({ syncs }) => Object.entries(syncs).filter(([name]) => name === (only ?? name)));
  return SERIES.map(({ outcomes, ...series }) => ({
    ...series,
    counts: chosen.map((syncs) =>
      Math.max(0, sum(syncs.flatMap(([, counts]) => outcomes.map((one) => counts[one])))),
    ),
  }));
}

function Plotted({ steps, stepMs, sync }: { steps: Steps; stepMs: number; sync: string | undefined }) {
  const [pointed, setPointed] = useState<number>();
  const series = useMemo(() => seriesOf(steps, sync), [steps, sync]);
  // The last step is still being counted, and stands where it will end.
  const times = useMemo(() => steps.map(({ to }) => (Math.floor(to / stepMs) + 1) * stepMs), [steps, stepMs]);
  const step = steps[pointed ?? -1];
  const shown = ({ counts, isLevel }: Series) =>
    counts[pointed ?? -1] ?? (isLevel ? (counts.at(-1) ?? 0) : sum(counts));
  return (
    <>
      <ul className="legend">
        {series.map((one) => (
          <li key={one.name} className={`${one.tone} ${one.isLevel ? 'level' : ''}`}>
            {one.name} <strong>{number(shown(one))}</strong>
          </li>
        ))}
        {step && <li className="when">until {fullTime(step.to)}</li>}
      </ul>
      <Chart times={times} stepMs={stepMs} series={series} onPoint={setPointed} />
    </>
  );
}

export function Trend() {
  const { param } = useAddress();
  const [span, sync] = [param('span') === 'month' ? 'month' : 'day', param('sync')] as const;
  const trend = useAnswer('trend', { span }, { everyMs: 2 * LIVE_MS });
  const syncs = useLayout().data?.syncs ?? [];
  const actions = (
    <>
      <select
        aria-label="Sync to chart"
        value={sync ?? ''}
        onChange={({ target }) => goTo(addressOf('/', { span: param('span'), sync: target.value }))}
      >
        <option value="">All syncs</option>
        {syncs.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <div className="segments">
        {Object.entries(SPANS).map(([one, words]) => (
          <Link key={one} href={addressOf('/', { span: one, sync })} aria-current={one === span}>
            {words}
          </Link>
        ))}
      </div>
    </>
  );
  return (
    <Card
      className="trend"
      title="Outcomes"
      note={span === 'day' ? 'every 5 minutes' : 'every 4 hours'}
      actions={actions}
    >
      <Loaded query={trend}>
        {(steps) =>
          steps.length > 0 ? (
            <Plotted steps={steps} stepMs={STEP_MS[span]} sync={sync} />
          ) : (
            <Empty icon="trend" title="Nothing to chart yet">
              The first bar comes within {span === 'day' ? 'five minutes' : 'four hours'} of the start.
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
