// When a recurring task is due.
import { Cron } from "croner";
import { errorMessage, usageFailure } from "../lib/failure.ts";
import { quotedLine } from "../lib/plain-text.ts";
import { isTimeZone } from "./hours.ts";
import type { Task } from "./task.ts";

type Repeat = NonNullable<Task["repeat"]>;

const MIN_INTERVAL_MS = 60_000;
const MAX_INTERVAL_MS = 366 * 86_400_000;
/** A clock that is corrected by less than this does not bring the same minute of a cron line round again. */
const SMALL_CORRECTION_MS = 10 * 60_000;

/** The first time after `nowMs`. An interval keeps in step with `lastDueMs`. */
function nextTime(repeat: Repeat, nowMs: number, lastDueMs = nowMs): string | undefined {
  if ("cron" in repeat)
    return new Cron(repeat.cron, { timezone: repeat.timeZone, mode: "5-part" }).nextRun(new Date(nowMs))?.toISOString();
  const steps = Math.floor((nowMs - lastDueMs) / repeat.everyMs) + 1;
  return new Date(lastDueMs + steps * repeat.everyMs).toISOString();
}

/** When a new schedule is first due. Throws if it cannot be used. */
export function firstTime(repeat: Repeat, now: Date): string {
  if ("everyMs" in repeat && (repeat.everyMs < MIN_INTERVAL_MS || repeat.everyMs > MAX_INTERVAL_MS))
    throw usageFailure("--every must be at least one minute, and at most one year.");
  if ("cron" in repeat && !isTimeZone(repeat.timeZone))
    throw usageFailure(
      `The time zone ${quotedLine(repeat.timeZone, 100)} is not known.`,
      "Name one with --time-zone, such as Europe/Berlin.",
    );
  const line = "cron" in repeat ? repeat.cron : "";
  const refuse = (why: string) =>
    usageFailure(
      `The cron line ${quotedLine(line, 100)} cannot be used: ${why.replace(/\.$/, "")}.`,
      'Give the minute, hour, day, month and weekday, as in "30 6 * * Mon-Fri".',
    );
  // The library would take this for a single date.
  if (line.includes(":")) throw refuse("it has a colon");
  let time: string | undefined;
  try {
    time = nextTime(repeat, now.getTime());
  } catch (error) {
    throw refuse(errorMessage(error).replace(/^Cron\w+: /, ""));
  }
  if (time === undefined) throw refuse("that day never comes");
  return time;
}

/** However many times were missed, it is due once. */
export function advance(repeat: Repeat, nextAt: string | undefined, nowMs: number) {
  const dueMs = Date.parse(nextAt ?? "");
  if (dueMs <= nowMs) return { isDue: true, nextAt: nextTime(repeat, nowMs, dueMs) };
  // A time that is further off than the schedule allows was set before the clock went back.
  const latest = nextTime(repeat, nowMs + ("cron" in repeat ? SMALL_CORRECTION_MS : 0));
  return { isDue: false, nextAt: dueMs <= Date.parse(latest ?? "") ? nextAt : nextTime(repeat, nowMs) };
}
