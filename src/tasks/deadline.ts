// Times as the owner types and reads them, in the time zone of this process.
import { parseDuration } from "../lib/duration.ts";

const TIME =
  /^(?:(\d{4})-(\d\d)-(\d\d)(?:T|\s+))?([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)?\s*(Z|UTC|[+-]\d\d:?\d\d)?$/i;
const LAST_MS = Date.UTC(9999, 0);

const twoDigits = (value: number) => String(value).padStart(2, "0");

function parseTime(text: string, now: Date): number | undefined {
  const [matched, year, month, day, hour = "", minute, second = "00", zone = ""] = TIME.exec(text) ?? [];
  if (!matched) return undefined;
  if (year) {
    const date = `${year}-${month}-${day}`;
    // The parser would take February 30 for a day in March.
    if (new Date(date).toJSON()?.slice(0, 10) !== date) return undefined;
    return Date.parse(`${date}T${hour.padStart(2, "0")}:${minute}:${second}${zone.toUpperCase().replace("UTC", "Z")}`);
  }
  if (zone) return undefined;
  const inDays = (days: number) =>
    new Date(now.getFullYear(), now.getMonth(), now.getDate() + days, Number(hour), Number(minute), Number(second));
  return inDays(inDays(0) > now ? 0 : 1).getTime();
}

/** Reads `07:00` as the next such time, and also `2h`, or a date and time. Gives an ISO string. */
export function parseDeadline(text: string, now: Date): string | undefined {
  const durationMs = parseDuration(text);
  const timeMs = durationMs === undefined ? parseTime(text.trim(), now) : now.getTime() + durationMs;
  return timeMs !== undefined && timeMs < LAST_MS ? new Date(timeMs).toISOString() : undefined;
}

/** To the minute, with the offset from UTC. `parseDeadline` reads it. */
export function localTime(time: string): string {
  const offset = -new Date(time).getTimezoneOffset();
  const shifted = new Date(Date.parse(time) + offset * 60_000).toISOString().slice(0, 16).replace("T", " ");
  const size = Math.abs(offset);
  const zone = `${offset < 0 ? "-" : "+"}${twoDigits(Math.floor(size / 60))}:${twoDigits(size % 60)}`;
  return `${shifted} ${offset === 0 ? "UTC" : zone}`;
}
