import { afterEach, expect, test, vi } from "vitest";
import { formatDuration, parseDuration } from "../lib/duration.ts";
import { localTime, parseDeadline } from "./deadline.ts";
import { isWithinHours } from "./hours.ts";
import { advance, firstTime } from "./repeat.ts";
import { installedTaskSettingsSchema, taskSettingsSchema } from "./settings.ts";

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["90s", 90_000, "1m30s"],
  [" 1H 30m ", 5_400_000, "1h30m"],
  ["1.5d", 129_600_000, "1d12h"],
  ["2w", 1_209_600_000, "2w"],
])("the duration %j", (text, milliseconds, written) => {
  expect([parseDuration(text), formatDuration(milliseconds)]).toEqual([milliseconds, written]);
});

test.each(["", "5", "h", "-1h", "1h30", "1 month", "5ms"])("%j is no duration", (text) => {
  expect(parseDuration(text)).toBeUndefined();
});

// It is 23:00 in Berlin, and the clocks go forward tonight.
test.each([
  ["07:00", "2027-03-28T05:00:00.000Z"],
  ["23:30", "2027-03-27T22:30:00.000Z"],
  ["23:00", "2027-03-28T21:00:00.000Z"],
  ["2:30", "2027-03-28T01:30:00.000Z"],
  ["8h", "2027-03-28T06:00:00.000Z"],
  ["2027-07-01 9:00", "2027-07-01T07:00:00.000Z"],
  ["2027-07-01T09:00:30Z", "2027-07-01T09:00:30.000Z"],
  ["2027-07-01 09:00 UTC", "2027-07-01T09:00:00.000Z"],
  ["2027-07-01 09:00 -05:30", "2027-07-01T14:30:00.000Z"],
  ...["7", "24:00", "7pm", "07:00 UTC", "2027-07-01", "2027-02-30 09:00", "2027-13-01 09:00", "01/02/2027 09:00"].map(
    (text) => [text, undefined],
  ),
  ["99999999999d", undefined],
])("the deadline %j", (text, time) => {
  vi.stubEnv("TZ", "Europe/Berlin");
  expect(parseDeadline(text, new Date("2027-03-27T22:00Z"))).toBe(time);
});

test.each([
  ["UTC", "2027-01-04 03:00 UTC"],
  ["America/St_Johns", "2027-01-03 23:30 -03:30"],
])("a time is shown in %s as it can be typed", (zone, shown) => {
  vi.stubEnv("TZ", zone);
  const time = "2027-01-04T03:00:00.000Z";
  expect([localTime(time), parseDeadline(shown, new Date())]).toEqual([shown, time]);
});

// January 4, 2027 is a Monday.
test.each([
  ["", ["04T03:00"], []],
  ["22:00-07:00", ["04T22:00", "05T00:00", "05T06:59"], ["04T21:59", "05T07:00"]],
  ["Mon-Fri 22:00-07:00", ["04T22:00", "09T06:00"], ["04T06:00", "09T22:00"]],
  ["mon - friday 9:00 – 12:00, 13:00-24:00", ["04T09:00", "08T23:59"], ["04T12:30", "09T13:00", "05T00:00"]],
  ["Mon-Fri 09:00-18:00, Sat-Sun", ["09T03:00", "10T23:59"], ["04T00:00"]],
  ["Sat,Sun 10:00-12:00", ["09T10:00", "10T11:00"], ["09T13:00", "08T10:00"]],
  ["Fri-Mon; 22:00-00:00", ["04T12:00", "10T12:00", "06T23:00"], ["05T12:00", "06T00:00"]],
])("the hours %j", (hours, inside, outside) => {
  const settings = taskSettingsSchema.parse({ hours });
  expect([...inside, ...outside].filter((time) => isWithinHours(settings, new Date(`2027-01-${time}Z`)))).toEqual(
    inside,
  );
});

test("the hours follow daylight saving", () => {
  const isOpen = (time) => isWithinHours({ hours: "22:00-07:00", time_zone: "Europe/Berlin" }, new Date(time));
  const times = ["2027-03-27T05:30Z", "2027-03-28T05:30Z", "2027-10-30T05:30Z", "2027-10-31T05:30Z"];
  expect(times.map(isOpen)).toEqual([true, false, false, true]);
});

test.each([
  ...["9-17", "09:00", "09:00-09:00", "24:00-07:00", "09:00-25:00", "weekdays", "Mo-Fr", "09:00-18:00 Mon-Fri"].map(
    (hours) => ({ hours }),
  ),
  ...["", "Berlin", "+01:00"].map((time_zone) => ({ time_zone })),
])("box.toml refuses %j", (settings) => {
  expect(taskSettingsSchema.safeParse(settings).error?.issues).toMatchObject([{ path: Object.keys(settings) }]);
});

test("a zone that only the owner's machine knows allows no time, and leaves the box usable", () => {
  const settings = installedTaskSettingsSchema.parse({ hours: "Mon-Sun", time_zone: "Europe/Newer" });
  expect(isWithinHours(settings, new Date())).toBe(false);
});

const HOURLY = { everyMs: 3_600_000 };
const DAILY = { cron: "30 2 * * *", timeZone: "Europe/Berlin" };

test.each([
  ["not yet", HOURLY, "01-04T10:00", "01-04T09:30", false, "01-04T10:00"],
  ["on time", HOURLY, "01-04T10:00", "01-04T10:00", true, "01-04T11:00"],
  ["after downtime", HOURLY, "01-04T10:00", "02-01T15:20", true, "02-01T16:00"],
  ["a clock set back", HOURLY, "06-01T10:00", "01-04T09:30", false, "01-04T10:30"],
  ["cron, after downtime", DAILY, "01-04T01:30", "02-01T15:00", true, "02-02T01:30"],
  ["cron, a clock set back", DAILY, "06-01T00:30", "01-04T09:30", false, "01-05T01:30"],
  ["cron, a small correction", DAILY, "01-05T01:30", "01-04T01:29", false, "01-05T01:30"],
  ["cron, a time that is skipped", DAILY, "03-27T01:30", "03-27T01:30", true, "03-28T01:00"],
  ["cron, a time that comes twice", DAILY, "10-31T00:30", "10-31T00:30", true, "11-01T01:30"],
])("a schedule: %s", (_name, repeat, due, now, isDue, next) => {
  const iso = (time) => `2027-${time}:00.000Z`;
  expect(advance(repeat, iso(due), Date.parse(iso(now)))).toEqual({ isDue, nextAt: iso(next) });
});

test.each([
  [{ everyMs: 59_000 }, "one minute"],
  [{ everyMs: 1e20 }, "one year"],
  [{ ...DAILY, cron: "* * * * * *" }, "cannot be used"],
  [{ ...DAILY, cron: "" }, "cannot be used"],
  [{ ...DAILY, cron: "0 0 30 2 *" }, "cannot be used"],
  [{ ...DAILY, cron: "2099-01-01T00:00:00" }, "cannot be used"],
  [{ ...DAILY, timeZone: "Berlin" }, "is not known"],
])("the schedule %j is refused", (repeat, words) => {
  expect(() => firstTime(repeat, new Date())).toThrow(words);
});
