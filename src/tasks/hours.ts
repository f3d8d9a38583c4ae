// The working hours of box.toml. Every process loads this through settings.ts, so it uses no library.

/** `days` count from Monday. The minutes count from midnight, and `to` passes 24:00 if the range does. */
type Range = { days: number[]; from: number; to: number };

const DAY_NAMES = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const DAY_MINUTES = 24 * 60;
const TIMES = /^(\d\d?):([0-5]\d)-(\d\d?):([0-5]\d)$/;

const dayNumber = (name: string) => (name.length < 3 ? -1 : DAY_NAMES.findIndex((day) => day.startsWith(name)));

function parseDays(word: string): number[] | undefined {
  const [first = -1, last = first, ...more] = word.split("-").map(dayNumber);
  if (first < 0 || last < 0 || more.length > 0) return undefined;
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, index) => (first + index) % 7);
}

function parseTimes(word: string): Omit<Range, "days"> | undefined {
  const [, fromHour, fromMinute, toHour, toMinute] = TIMES.exec(word) ?? [];
  const from = Number(fromHour) * 60 + Number(fromMinute);
  const to = Number(toHour) * 60 + Number(toMinute);
  if (!(from < DAY_MINUTES && to <= DAY_MINUTES) || from === to) return undefined;
  return { from, to: to < from ? to + DAY_MINUTES : to };
}

/** Times belong to the days before them. Days alone mean all day, and times alone mean every day. */
function parseGroup(words: string[]): Range[] | undefined {
  const ranges: Range[] = [];
  let days: number[] | undefined;
  let hasTimes = false;
  for (const word of words) {
    const [named, times] = [parseDays(word), parseTimes(word)];
    if (times) ranges.push({ days: days ?? [...DAY_NAMES.keys()], ...times });
    // "09:00-18:00 Mon-Fri" must not be read as every day and then all of five.
    else if (!named || (hasTimes && !days)) return undefined;
    else days = hasTimes ? named : [...(days ?? []), ...named];
    hasTimes = times !== undefined;
  }
  return days && !hasTimes ? [...ranges, { days, from: 0, to: DAY_MINUTES }] : ranges;
}

/** Undefined if it cannot be read. No ranges means any time. */
export function parseHours(text: string): Range[] | undefined {
  const groups = text
    .toLowerCase()
    .replace(/\s*[-–]\s*/g, "-")
    .split(";")
    .map((group) => parseGroup(group.match(/[^\s,]+/g) ?? []));
  return groups.every((group) => group !== undefined) ? groups.flat() : undefined;
}

const clocks = new Map<string, Intl.DateTimeFormat>();

function clockIn(timeZone: string): Intl.DateTimeFormat | undefined {
  try {
    const options = { timeZone, weekday: "long", hour: "numeric", minute: "numeric", hourCycle: "h23" } as const;
    if (!clocks.has(timeZone)) clocks.set(timeZone, new Intl.DateTimeFormat("en-US", options));
    return clocks.get(timeZone);
  } catch {
    return undefined;
  }
}

/** The usual zone is answered without loading the system's tables. */
export const isTimeZone = (name: string) => name === "UTC" || (/^[a-z]/i.test(name) && clockIn(name) !== undefined);

/** It goes by the clock on the wall, so daylight saving needs no arithmetic. What cannot be read allows no time. */
export function isWithinHours({ hours, time_zone }: { hours: string; time_zone: string }, now: Date): boolean {
  const ranges = parseHours(hours);
  if (ranges?.length === 0) return true;
  const parts = clockIn(time_zone)?.formatToParts(now);
  if (!ranges || !parts) return false;
  const part = (name: string) => parts.find(({ type }) => type === name)?.value ?? "";
  const today = dayNumber(part("weekday").toLowerCase());
  const minute = Number(part("hour")) * 60 + Number(part("minute"));
  return ranges.some(
    ({ days, from, to }) =>
      (days.includes(today) && from <= minute && minute < to) ||
      (days.includes((today + 6) % 7) && minute + DAY_MINUTES < to),
  );
}
