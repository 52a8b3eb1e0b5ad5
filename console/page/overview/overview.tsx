import { sum } from '../../../shared/engine/sum.ts';
import { counted } from '../../../shared/operations/wording.ts';
import { type Status, useLayout, useStatus } from '../api.ts';
import { duration, number } from '../format.ts';
import { Loaded } from '../parts/states.tsx';
import { Attention } from './attention.tsx';
import { Flow } from './flow.tsx';
import { Trend } from './trend.tsx';

/** A sync that has been idle for longer than this beside others no longer speaks for the lag. */
const RECENT_MS = 300_000;

function Figure({ name, value, note }: { name: string; value: string; note: string }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd>
        <strong>{value}</strong>
        <small title={note}>{note}</small>
      </dd>
    </div>
  );
}

function Figures({ status: { syncs, pending, traffic, quotas } }: { status: Status }) {
  const all = Object.entries(syncs);
  const lags = all.flatMap(([name, { lag }]) => (lag ? { name, ...lag } : []));
  const since = Math.max(...lags.map(({ at }) => at)) - RECENT_MS;
  const [slowest] = lags.filter(({ at }) => at > since).sort((a, b) => b.ms - a.ms);
  const [tightest] = Object.entries(quotas)
    .map(([name, { used, allowed }]) => ({ name, left: Math.max(0, allowed - used), allowed }))
    .sort((a, b) => a.left / a.allowed - b.left / b.allowed);
  return (
    <dl className="card figures">
      <Figure
        name="Delivered"
        value={number(sum(all.map(([, sync]) => sync.delivered + sync.accepted)))}
        note={`with ${counted(traffic.batches, 'call')}`}
      />
      <Figure
        name="Backlog"
        value={number(pending)}
        note={pending > 0 ? 'queued or waiting' : 'nothing pending'}
      />
      <Figure
        name="Lag"
        value={slowest ? duration(slowest.ms) : '–'}
        note={slowest ? `at worst, in ${slowest.name}` : 'no work yet'}
      />
      <Figure name="Calls saved" value={number(traffic.callsSaved)} note="by diffs and batches" />
      <Figure
        name="Quota left"
        value={tightest ? `${Math.floor((100 * tightest.left) / (tightest.allowed || 1))}%` : '–'}
        note={tightest ? `${number(tightest.left)} in ${tightest.name}` : 'none reported'}
      />
    </dl>
  );
}

export function Overview() {
  const layout = useLayout();
  return (
    <Loaded query={useStatus()}>
      {(status) => (
        <div className="overview">
          <Attention status={status} />
          <Figures status={status} />
          <Trend />
          <div className="whole">
            <Loaded query={layout}>{(data) => <Flow layout={data} status={status} />}</Loaded>
          </div>
        </div>
      )}
    </Loaded>
  );
}
