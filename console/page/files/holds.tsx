import { type ReactNode, useState } from 'react';
import { counted } from '../../../shared/operations/wording.ts';
import { RecordLink } from '../address.tsx';
import { type Status, useAnswer } from '../api.ts';
import { number } from '../format.ts';
import { wavesOf } from '../parked.ts';
import { Act } from '../parts/asking.tsx';
import { Card } from '../parts/card.tsx';
import { ParkedList } from '../parts/parked-list.tsx';
import { Empty } from '../parts/states.tsx';
import { Time } from '../parts/values.tsx';
import { ListedRows } from './listed-rows.tsx';

type Wave = ReturnType<typeof wavesOf>[number];

/** What it holds is asked for only once it is opened. */
function RecordChips({ keys }: { keys: readonly string[] }) {
  return (
    <ul className="chips">
      {keys.map((key) => (
        <li key={key}>
          <RecordLink recordKey={key} />
        </li>
      ))}
    </ul>
  );
}

function Disclosure({ summary, children }: { summary: string; children: ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children}
    </details>
  );
}

function HeldRecords({ wave: { sync, hold, reason, keys, records, what, where } }: { wave: Wave }) {
  const effect = useAnswer('holdEffect', { sync, hold }, { isFixed: true });
  const which = { on: 'holds', sync, hold } as const;
  const actions = (
    <>
      <Act wish={{ ...which, act: 'reject' }}>Reject all</Act>
      <Act wish={{ ...which, act: 'approve' }} className="primary">
        Approve all
      </Act>
    </>
  );
  return (
    <Card
      title={
        <>
          <span className="badge held">Held</span> {what}
        </>
      }
      note={where}
      actions={actions}
    >
      <dl className="facts">
        <dt>Why</dt>
        <dd>{reason}</dd>
        <dt>{hold === 'orphan' ? 'Either way' : 'If approved'}</dt>
        <dd>{effect.data ?? effect.error?.message}</dd>
        <dt>{records > keys.length ? 'Such as' : 'Records'}</dt>
        <dd>
          <RecordChips keys={keys} />
        </dd>
      </dl>
      <Disclosure summary="Decide one by one">
        <ParkedList
          which={{ state: 'held', sync, cause: hold }}
          count={records}
          actionsFor={(key) => (
            <>
              <Act
                className="quiet"
                wish={{ ...which, act: 'reject', keys: [key] }}
                aria-label={`Reject ${key}`}
              />
              <Act
                className="quiet"
                wish={{ ...which, act: 'approve', keys: [key] }}
                aria-label={`Approve ${key}`}
              />
            </>
          )}
        />
      </Disclosure>
    </Card>
  );
}

function HeldFile({ held }: { held: Status['heldFiles'][number] }) {
  const { sync, stamp, file, reason, members, removals, sample, preview, until } = held;
  const actions = (
    <>
      <Act wish={{ on: 'file', act: 'reject', sync, stamp }} />
      <Act wish={{ on: 'file', act: 'approve', sync, stamp }} className="primary" />
    </>
  );
  return (
    <Card
      title={
        <>
          <span className="badge held">Held</span> A Replace file
        </>
      }
      note={
        <>
          expires <Time at={until} />
        </>
      }
      actions={actions}
    >
      <dl className="facts">
        <dt>File</dt>
        <dd className="mono">{file}</dd>
        <dt>Why</dt>
        <dd>{reason}</dd>
        <dt>If approved</dt>
        <dd>
          {number(removals)} of {counted(members, 'member')} would leave the list.
          <RecordChips keys={sample} />
        </dd>
      </dl>
      {removals > 0 && (
        <Disclosure summary="See who would be removed">
          <ListedRows listing={preview} />
        </Disclosure>
      )}
    </Card>
  );
}

export function Holds({ status }: { status: Status }) {
  const [waves, { heldFiles }] = [wavesOf(status), status];
  if (waves.length + heldFiles.length === 0) {
    return (
      <Card title="Holds">
        <Empty icon="check" title="Nothing is held">
          A wave of deletes, merges or clears, or a doubtful Replace, waits here for your decision.
        </Empty>
      </Card>
    );
  }
  return (
    <div className="holds">
      {waves.map((wave) => (
        <HeldRecords key={`${wave.sync} ${wave.hold}`} wave={wave} />
      ))}
      {heldFiles.map((held) => (
        <HeldFile key={`${held.sync} ${held.stamp}`} held={held} />
      ))}
    </div>
  );
}
