import { useEffect, useRef } from 'react';
import Plot from 'uplot';
import { sum } from '../../../shared/engine/sum.ts';
import { useTheme } from '../theme.ts';

export interface Series {
  readonly name: string;
  readonly tone: string;
  /** A level is drawn as a line. The others are stacked as bars. */
  readonly isLevel: boolean;
  readonly counts: readonly number[];
}

interface ChartProps {
  readonly times: readonly number[];
  readonly stepMs: number;
  readonly series: readonly Series[];
  onPoint(index: number | undefined): void;
}

const HEIGHT = 150;
const FEWEST_STEPS = 24;
const compact = new Intl.NumberFormat('en', { notation: 'compact' });
const WHOLE_STEPS = Array.from({ length: 9 }, (_, power) =>
  [1, 2, 5].map((digit) => digit * 10 ** power),
).flat();

/** A canvas cannot use the style sheet's variables, so the browser is made to resolve each. */
function colourOf(box: HTMLElement, variable: string): string {
  box.style.color = `var(--${variable})`;
  return getComputedStyle(box).color;
}

function draw(box: HTMLElement, { times, stepMs, series, onPoint }: ChartProps): Plot {
  const bars = series.filter(({ isLevel }) => !isLevel);
  const piled = (top: number) =>
    times.map((_, at) => sum(bars.slice(0, top + 1).map(({ counts }) => counts[at] ?? 0)));
  // The tallest pile is drawn first, and the lower ones over it.
  const drawn = [
    ...bars.map((one, index) => ({ ...one, counts: piled(index) })).reverse(),
    ...series.filter(({ isLevel, counts }) => isLevel && counts.some(Boolean)),
  ];
  const [first = 0, last = 0] = [times[0], times.at(-1)];
  const [start, end] = [Math.min(first, last - FEWEST_STEPS * stepMs) - stepMs / 2, last + stepMs / 2];
  const clock = new Intl.DateTimeFormat(
    'en-GB',
    end - start > 2 * 86_400_000 ? { day: 'numeric', month: 'short' } : { timeStyle: 'short' },
  );
  const axis = {
    stroke: colourOf(box, 'muted'),
    font: `11px ${getComputedStyle(box).fontFamily}`,
    ticks: { show: false },
  };
  const options: Plot.Options = {
    width: box.clientWidth,
    height: HEIGHT,
    ms: 1,
    padding: [8, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    hooks: { setCursor: [({ cursor }) => onPoint(cursor.idx ?? undefined)] },
    scales: {
      x: { range: [start, end] },
      y: { range: (_plot, _least, most) => [0, Math.max(4, most * 1.08)] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: 90,
        grid: { show: false },
        values: (_, ticks) => ticks.map((at) => clock.format(at)),
      },
      {
        ...axis,
        size: 46,
        incrs: WHOLE_STEPS,
        grid: { stroke: colourOf(box, 'line'), width: 1 },
        values: (_, ticks) => ticks.map(compact.format),
      },
    ],
    series: [
      {},
      ...drawn.map(({ tone, isLevel }) => ({
        points: { show: false },
        ...(isLevel
          ? { stroke: colourOf(box, `${tone}-mark`), width: 1.5 }
          : { fill: colourOf(box, `${tone}-mark`), width: 0, paths: Plot.paths.bars?.({ size: [0.7, 22] }) }),
      })),
    ],
  };
  return new Plot(options, [[...times], ...drawn.map(({ counts }) => [...counts])], box);
}

export function Chart({ times, stepMs, series, onPoint }: ChartProps) {
  const box = useRef<HTMLDivElement>(null);
  const { theme } = useTheme();
  useEffect(() => {
    const element = box.current;
    if (!element) return;
    const plot = draw(element, { times, stepMs, series, onPoint });
    const observer = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [times, stepMs, series, onPoint, theme]);
  return (
    <div ref={box} className="chart" role="img" aria-label="Outcomes over time. The legend has the totals." />
  );
}
