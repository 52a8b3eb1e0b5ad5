import { useEffect, useRef } from 'react';
import { sum } from '../../shared/engine/sum.ts';
import { addressOf, goTo, Link, useAddress } from './address.tsx';
import { type Status, useLayout } from './api.ts';
import { Failures } from './failures/failures.tsx';
import { Files } from './files/files.tsx';
import { number } from './format.ts';
import { useLiveness } from './liveness.ts';
import { Overview } from './overview/overview.tsx';
import { configuredSyncs } from './parked.ts';
import { Icon } from './parts/icon.tsx';
import { Empty } from './parts/states.tsx';
import { Playground } from './playground/playground.tsx';
import { RecordScreen } from './record/record.tsx';
import { useTheme } from './theme.ts';

const SCREENS = [
  { path: '/', title: 'Overview', Screen: Overview },
  { path: '/failures', title: 'Failures', Screen: Failures, counts: 'failed' },
  { path: '/record', title: 'Record', Screen: RecordScreen },
  { path: '/files', title: 'Files and holds', Screen: Files, counts: 'held' },
  { path: '/playground', title: 'Playground', Screen: Playground },
] as const;

function Count({ status, of }: { status: Status | undefined; of: 'failed' | 'held' }) {
  const count = status ? sum(configuredSyncs(status).map(([, sync]) => sync[of])) : 0;
  return count > 0 && <span className={`badge ${of}`}>{number(count)}</span>;
}

function Search() {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    function focusOnSlash(event: KeyboardEvent): void {
      if (event.key !== '/' || document.activeElement?.matches('input, textarea, select')) return;
      event.preventDefault();
      input.current?.focus();
    }
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);
  return (
    <search className="quick-search" aria-label="From any screen">
      <form action={(form) => goTo(addressOf('/record', { q: String(form.get('q')).trim() }))}>
        <Icon name="search" />
        <input
          ref={input}
          name="q"
          aria-label="Find a record"
          placeholder="Find a record"
          autoComplete="off"
          required
        />
        <kbd aria-hidden>/</kbd>
      </form>
    </search>
  );
}

export function Shell() {
  const { path } = useAddress();
  const [layout, { status, word, tone }, { other, toggle }] = [useLayout().data, useLiveness(), useTheme()];
  const screen = SCREENS.find((one) => one.path === path);
  const title = screen?.title ?? 'Not found';
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);
  useEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [path]);
  useEffect(() => {
    document.title = [title, layout?.name ?? [], 'Goldline'].flat().join(' · ');
  }, [title, layout]);

  return (
    <>
      <header className="top">
        <button type="button" className="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <div className="brand">
          <img src="/icon.svg" alt="Goldline" width={28} height={28} />
          <div>
            <strong>{layout?.name ?? 'Goldline'}</strong>
            <small>{layout?.stack}</small>
          </div>
        </div>
        <nav aria-label="Screens">
          {SCREENS.map((one) => (
            <Link key={one.path} href={one.path} aria-current={one === screen ? 'page' : undefined}>
              {one.title}
              {'counts' in one && <Count status={status} of={one.counts} />}
            </Link>
          ))}
        </nav>
        <Search />
        <span className={`pulse ${tone}`} role="status">
          {word}
        </span>
        <button
          type="button"
          className="quiet square"
          onClick={toggle}
          aria-label={`Switch to the ${other} theme`}
        >
          <Icon name={other} />
        </button>
      </header>
      <main ref={main} tabIndex={-1}>
        <h1 className="unseen">{title}</h1>
        {screen ? (
          <screen.Screen />
        ) : (
          <Empty icon="search" title="There is no such screen">
            <Link href="/">Go to the overview</Link>
          </Empty>
        )}
      </main>
    </>
  );
}
