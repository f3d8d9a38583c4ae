import { parseDuration } from "../../lib/duration.ts";
import { isListed } from "../../policy/host.ts";
import type { NetEvent } from "../net-event.ts";

export type Filter = {
  host?: string;
  verdict?: NetEvent["verdict"];
  kind?: NetEvent["kind"];
  rule?: string;
  sinceMs?: number;
};

/** Reads `90s`, `10m`, `2h`, `7d` or an ISO date as an instant. */
export function parseSince(text: string, nowMs: number): number | undefined {
  const ageMs = parseDuration(text);
  if (ageMs !== undefined) return nowMs - ageMs;
  const instant = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  return Number.isNaN(instant) ? undefined : instant;
}

export function matches(event: NetEvent, { host, verdict, kind, rule, sinceMs }: Filter): boolean {
  const isHost = (pattern: string) =>
    event.address === pattern || isListed({ kind: "name", text: event.host ?? "" }, new Set([pattern]));
  return (
    (verdict === undefined || event.verdict === verdict) &&
    (kind === undefined || event.kind === kind) &&
    (rule === undefined || event.rule === rule) &&
    (sinceMs === undefined || Date.parse(event.time) >= sinceMs) &&
    (host === undefined || isHost(host))
  );
}

/** Takes events newest first, and makes one of each pair of opening and closing, at the time of its opening. */
export async function* paired(events: AsyncIterable<NetEvent> | Iterable<NetEvent>): AsyncGenerator<NetEvent> {
  const closed = new Map<string | undefined, NetEvent>();
  for await (const event of events) {
    if (event.phase === "close") closed.set(event.id, event);
    else if (event.phase === undefined) yield event;
    else {
      yield { ...(closed.get(event.id) ?? event), time: event.time };
      closed.delete(event.id);
    }
  }
  // These opened before the oldest file that is left.
  yield* closed.values();
}
