import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import type { Series } from "../../views.ts";
import { Table } from "./layout.tsx";
import { localTime } from "./text.tsx";

const HEIGHT = 240;
const UTC_DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const TIME_AXES = {
  local: { label: "Time (your time zone)", format: localTime },
  days: { label: "Day (UTC)", format: (ms: number) => UTC_DAY.format(ms) },
};
const BYTE_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);
const CENT_STEPS = [0.01, 0.1, 1, 10, 100, 1000, 10_000].flatMap((step) => [step, 2 * step, 5 * step]);
const HOUR_STEPS = [1, 2, 3, 6, 12, 24, 48, 96, 168, 336].map((hours) => hours * 3_600_000);

type PlotProps = {
  title: string;
  /** What the values are, such as "Dollars". It labels their axis. */
  unit: string;
  format(value: number): string;
  isBytes?: boolean;
  timeAxis?: keyof typeof TIME_AXES;
  /** A level is drawn as a line, and an amount for each step as bars. */
  isLevel?: boolean;
  timesMs: number[];
  values: (number | null)[];
};

export const toPoints = ({ startMs, stepMs, values }: Series) => ({
  timesMs: values.map((_, index) => startMs + index * stepMs),
  values,
});

function options({ unit, format, isBytes, isLevel, timeAxis = "local" }: PlotProps, width: number): uPlot.Options {
  const style = getComputedStyle(document.body);
  const colour = (name: string) => () => style.getPropertyValue(name);
  const font = `12px ${style.fontFamily}`;
  const axis = { stroke: colour("--dim"), font, labelFont: font, labelSize: 20, ticks: { show: false } };
  const time = TIME_AXES[timeAxis];
  const least = isBytes ? 1024 : 0.04;
  return {
    width,
    height: HEIGHT,
    ms: 1,
    padding: [20, 20, 0, 0],
    tzDate: timeAxis === "days" ? (ms) => uPlot.tzDate(new Date(ms), "Etc/UTC") : undefined,
    cursor: { y: false, drag: { x: false, y: false } },
    scales: {
      // Room for the whole of the first and last bars.
      x: {
        range: (_, min, max) => [
          min - Math.max((max - min) / 50, 1_800_000),
          max + Math.max((max - min) / 50, 1_800_000),
        ],
      },
      y: { range: (_, __, max) => [0, Math.max((max ?? 0) * 1.1, least)] },
    },
    axes: [
      {
        ...axis,
        label: time.label,
        size: timeAxis === "days" ? 32 : 50,
        gap: 10,
        space: 60,
        incrs: HOUR_STEPS,
        grid: { show: false },
        // A tick can be a millisecond early. The date and the time each get a line.
        values: (_, ticks) => ticks.map((ms) => time.format(ms + 1000).replace(/,?\s(?=\d+[:.]\d+$)/, "\n")),
      },
      {
        ...axis,
        label: unit,
        size: 66,
        space: 36,
        incrs: isBytes ? BYTE_STEPS : CENT_STEPS,
        grid: { stroke: colour("--line"), width: 1 },
        values: (_, ticks) => ticks.map(format),
      },
    ],
    series: [
      { label: "At", value: (_, ms) => (ms === null ? "–" : time.format(ms)) },
      {
        label: unit,
        value: (_, value) => (value === null ? "–" : format(value)),
        stroke: colour("--accent"),
        ...(isLevel
          ? { width: 2, fill: colour("--blue-wash") }
          : {
              width: 0,
              fill: colour("--accent"),
              points: { show: false },
              paths: uPlot.paths.bars?.({ size: [0.75, 40] }),
            }),
      },
    ],
  };
}

/** A canvas says nothing to a screen reader or a keyboard, so the same values are in a table below it. */
export function Plot(props: PlotProps) {
  const { title, unit, format, timesMs, values, timeAxis = "local" } = props;
  const time = TIME_AXES[timeAxis];
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  useLayoutEffect(() => {
    const element = holder.current;
    if (!element) return undefined;
    const drawn = new uPlot(options(props, element.clientWidth), [timesMs, values], element);
    plot.current = drawn;
    const sizes = new ResizeObserver(() => drawn.setSize({ width: element.clientWidth, height: HEIGHT }));
    sizes.observe(element);
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.onchange = () => drawn.redraw();
    return () => {
      scheme.onchange = null;
      sizes.disconnect();
      drawn.destroy();
    };
  }, []);
  useLayoutEffect(() => plot.current?.setData([timesMs, values]), [values]);
  const rows = timesMs.map((ms, index) => ({ ms, value: values[index] ?? null })).filter(({ value }) => value !== 0);
  return (
    <figure class="card padded stack">
      <figcaption>{title}</figcaption>
      <div ref={holder} class="plot" role="img" aria-label={`${title}. Up: ${unit}. Across: ${time.label}.`} />
      <details>
        <summary class="dim">The values that are not zero</summary>
        <Table
          label={title}
          rows={rows.reverse()}
          keyOf={({ ms }) => ms}
          columns={[
            { heading: time.label, cell: ({ ms }) => time.format(ms) },
            { heading: unit, kind: "number", cell: ({ value }) => (value === null ? "not known" : format(value)) },
          ]}
        />
      </details>
    </figure>
  );
}
