import { html, type Markup } from "../../lib/markup.ts";
import { shortened } from "../../lib/plain-text.ts";
import type { Decision } from "../rule/decide.ts";
import { figure, percent } from "../rule/figures.ts";

const WIDTH = 760;
const ROW = 22;
const AXIS = 30;

/** Maps values onto the pixels from `left` to `right`, with round numbers at both ends. Infinities go to the ends. */
function makeAxis(values: number[], left: number, right: number, baseline: number) {
  const finite = values.filter(Number.isFinite);
  const [least, most] = [Math.min(...finite), Math.max(...finite)];
  const power = 10 ** Math.floor(Math.log10((most - least) / 8));
  const step = power * ([1, 2, 5].find((times) => (most - least) / (power * times) <= 8) ?? 10);
  const [first, last] = [Math.floor(least / step), Math.ceil(most / step)];
  const x = (value: number) => {
    const share = Math.min(1, Math.max(0, (value / step - first) / (last - first)));
    return Number((left + share * (right - left)).toFixed(1));
  };
  const grid = Array.from({ length: last - first + 1 }, (_, index) => {
    const tick = Number(((first + index) * step).toPrecision(12));
    return html`<line class="${tick === 0 ? "zero" : "grid"}" x1="${x(tick)}" x2="${x(tick)}" y1="0" y2="${baseline}"/>
      <text x="${x(tick)}" y="${baseline + 18}" text-anchor="middle">${tick}</text>`;
  });
  return { x, grid };
}

/** A bar for each question: the candidate's mean total less the baseline's. */
export function differencesPlot({ probes }: Decision): Markup {
  const bars = probes
    .filter(({ kind }) => kind === "q")
    .map(({ probe, baseline, candidate }) => ({ probe, difference: candidate - baseline }))
    .sort((a, b) => b.difference - a.difference);
  const height = bars.length * ROW;
  const { x, grid } = makeAxis([-1, 1, ...bars.map(({ difference }) => difference)], 230, WIDTH - 70, height);
  const rows = bars.map(({ probe, difference }, index) => {
    const y = (index + 0.5) * ROW;
    return html`<text x="0" y="${y + 4}">${shortened(probe, 32)}</text>
      <g class="difference ${difference > 0 ? "good" : difference < 0 ? "bad" : "level"}">
        <line x1="${x(0)}" x2="${x(difference)}" y1="${y}" y2="${y}"/><circle cx="${x(difference)}" cy="${y}" r="5"/>
      </g>
      <text x="${WIDTH}" y="${y + 4}" text-anchor="end">${difference > 0 && "+"}${figure(difference)}</text>`;
  });
  return html`<svg id="differences" role="img" aria-label="The difference on each question" viewBox="0 0 ${WIDTH} ${height + AXIS}">${grid}${rows}</svg>`;
}

/** Cohen's d with its interval, beside the bar that the interval must clear. */
export function intervalPlot({ questions: { d, lower, upper }, thresholds }: Decision): Markup {
  if (d === null || lower === null || upper === null) return html`<p>An interval takes at least two questions.</p>`;
  const { x, grid } = makeAxis([-0.5, 1, thresholds.minEffect, d, lower, upper], 30, WIDTH - 30, 64);
  const bar = x(thresholds.minEffect);
  const label = `d = ${figure(d)}, with a ${percent(thresholds.confidence)} interval of ${figure(lower)} to ${figure(upper)}`;
  return html`<svg id="interval" role="img" aria-label="${label}" viewBox="0 0 ${WIDTH} ${64 + AXIS}">${grid}
    <line class="bar" x1="${bar}" x2="${bar}" y1="0" y2="64"/><text x="${bar + 6}" y="14">the bar: ${thresholds.minEffect}</text>
    <g class="interval ${lower > thresholds.minEffect ? "good" : upper < 0 ? "bad" : "level"}">
      <line x1="${x(lower)}" x2="${x(upper)}" y1="40" y2="40"/><circle cx="${x(d)}" cy="40" r="7"/>
    </g>
  </svg>
  <p>${label}.${![lower, upper].every(Number.isFinite) && " An infinite value, from differences that are all alike, is drawn at the edge."}</p>`;
}
