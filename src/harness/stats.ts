import * as z from "zod";
import { tryParseJson } from "../lib/lines.ts";

const name = z.string().max(200);
const base = z.object({ format: z.literal(1), time: z.int().min(0).max(8e15) });
const eventSchema = z.discriminatedUnion("type", [
  base.extend({ type: z.literal("drawn"), id: name, on: name }),
  base.extend({ type: z.enum(["blocked", "asked"]), rule: name }),
  base.extend({ type: z.literal("reviewed"), verdict: name }),
]);

/** Most frequent first. */
function countNames(names: string[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const each of names) counts.set(each, (counts.get(each) ?? 0) + 1);
  return Object.fromEntries([...counts].sort(([, a], [, b]) => b - a));
}

/** Counts the hooks' events. The box can write anything among them, so a line that is not one is passed over. */
export function computeStats(lines: string) {
  const events = lines.split("\n").flatMap((line) => eventSchema.safeParse(tryParseJson(line)).data ?? []);
  const draws = events.filter((event) => event.type === "drawn");
  const rules = (type: string) => events.flatMap((event) => (event.type === type && "rule" in event ? event.rule : []));
  return {
    since: events[0] ? new Date(events[0].time).toISOString() : null,
    drawn: countNames(draws.map(({ id }) => id)),
    drawnOn: countNames(draws.map(({ on }) => on)),
    blocked: countNames(rules("blocked")),
    asked: countNames(rules("asked")),
    reviews: countNames(events.flatMap((event) => (event.type === "reviewed" ? event.verdict : []))),
  };
}
