import type { JournalEntry } from "../../../journal/entry.ts";
import { plainLine, quotedLine, shortened } from "../../../lib/plain-text.ts";
import type { NetEvent } from "../../../network/net-event.ts";

const MAX_ITEMS = 12;
const MAX_REFUSALS = 5;

const oneLine = (text: string, maxLength: number) => plainLine(shortened(text.replace(/\s+/g, " ").trim(), maxLength));

function describeItem(entry: JournalEntry, withLastWords: boolean): string[] {
  if (entry.type === "note") return entry.forAgent ? [oneLine(entry.text, 600)] : [];
  if (entry.type === "part-started" && entry.part === "box")
    return ["The box was started again. Services came back; every other process ended."];
  if (entry.type !== "session-ended") return [];
  const words = withLastWords && entry.summary ? ` It ended with: ${quotedLine(entry.summary, 600)}` : "";
  return [`A session ended (${entry.outcome}, commits: ${entry.commits.length}).${words}`];
}

function describeRefusals(refusals: NetEvent[]): string[] {
  const named = refusals.map(({ host, address, port, rule }) =>
    oneLine(`${host ?? address ?? "a request"}${port === undefined ? "" : `:${port}`} (rule ${rule})`, 120),
  );
  const latest = [...new Set(named.reverse())].slice(0, MAX_REFUSALS);
  return latest.length > 0 ? [`The gate refused ${latest.join(", ")}. \`walledbox why HOST\` explains.`] : [];
}

/** What the agent has not been told yet, oldest first. */
export function newsSince(sinceMs: number, events: JournalEntry[], refusals: NetEvent[], withLastWords: boolean) {
  // The making of the box is no news.
  const first = events.findIndex((entry) => entry.type === "session-started");
  const isNews = (entry: JournalEntry, index: number) =>
    Date.parse(entry.time) >= sinceMs && (entry.type === "note" || (first >= 0 && index > first));
  const items = events.filter(isNews).flatMap((entry) => describeItem(entry, withLastWords));
  return [...[...new Set(items)].slice(-MAX_ITEMS), ...describeRefusals(refusals)];
}
