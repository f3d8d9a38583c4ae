import { html, type Markup } from "../../lib/markup.ts";
import { shortTime } from "../../lib/plain-text.ts";

const HOURS = 48;
const HOUR_MS = 3_600_000;
const [BAR, HEIGHT] = [6, 60];

export type Point = [time: string, value: number];
type Plot = { title: string; points: Point[]; format(value: number): string; isLevel?: boolean; isUnknown?: boolean };

/** A bar for each of the last hours: the sum of its points, or with `isLevel` the last value known by then. */
export function hourlyPlot({ title, points, format, isLevel, isUnknown }: Plot, nowMs: number): Markup {
  const firstHour = Math.floor(nowMs / HOUR_MS) - HOURS + 1;
  // An hour that nothing is known of has no bar, which is not the same as zero.
  const bars = Array<number | undefined>(HOURS).fill(isLevel || isUnknown ? undefined : 0);
  for (const [time, value] of isUnknown ? [] : points) {
    const hour = Math.floor(Date.parse(time) / HOUR_MS) - firstHour;
    if (isLevel) bars.fill(value, Math.max(hour, 0));
    else if (hour >= 0 && hour < HOURS) bars[hour] = (bars[hour] ?? 0) + value;
  }
  const known = bars.filter((value) => value !== undefined);
  const top = Math.max(...known);
  const sum = known.reduce((sum, value) => sum + value, 0);
  const figure = isLevel ? `${format(known.at(-1) ?? 0)} now` : `${format(sum)} in all`;
  const total = known.length > 0 ? figure : isLevel ? "not measured yet" : "unknown";
  const drawn = bars.map((value, hour) => {
    if (value === undefined) return "";
    const height = value > 0 ? Math.max((value / top) * HEIGHT, 1) : 0;
    return html`<rect x="${hour * BAR}" y="${HEIGHT - height}" width="${BAR - 1}" height="${height}"><title>${shortTime((firstHour + hour) * HOUR_MS).slice(5, 16)} UTC: ${format(value)}</title></rect>`;
  });
  return html`<figure><figcaption><b>${title}</b> ${total}</figcaption>
    <svg viewBox="0 0 ${HOURS * BAR} ${HEIGHT}" role="img" aria-label="${title} by hour: ${total}">${drawn}</svg>
    <small><span>${HOURS} hours ago</span><span>${known.length > 0 ? `top: ${format(top)}` : ""}</span><span>now</span></small></figure>`;
}
