// The entries that `logs` prints, each with whose it is. Sessions of the queue, of audits and of waves run at once.
import { type DeliveryEvent, describeDelivery } from "../../forges/delivery-event.ts";
import { quotedLine } from "../../lib/plain-text.ts";
import type { Task } from "../../tasks/task.ts";
import { isRunKind } from "../../undo/checkpoint-id.ts";
import { describeEntry, withTime } from "../describe.ts";
import type { JournalEntry } from "../entry.ts";

export type Start = Extract<JournalEntry, { type: "session-started" }>;
type Entry = JournalEntry | DeliveryEvent;
/** `key` is the same each time that the entry is read. `start` is that of its session. */
export type Line = { key: string; entry: Entry; start?: Start };

const isStart = (entry: Entry): entry is Start => entry.type === "session-started";

export const transcriptLine = (start: Start, entry: JournalEntry, index: number): Line => ({
  key: `${start.session} ${index}`,
  entry,
  start,
});

/** `starts` gathers the sessions that have begun, for the entries of a later call. */
export function eventLines(entries: Entry[], starts = new Map<string, Start>()): Line[] {
  return entries.map((entry) => {
    if (isStart(entry)) starts.set(entry.session, entry);
    if (!("session" in entry)) return { key: JSON.stringify(entry), entry };
    return { key: `${entry.session} ${entry.type}`, entry, start: starts.get(entry.session) };
  });
}

export function byTime(lines: Line[]): Line[] {
  // Within one millisecond, a session's start comes before its lines, and its end after them.
  const rank = ({ entry }: Line) => ({ "session-started": -1, "session-ended": 1 })[entry.type as string] ?? 0;
  return lines.toSorted((a, b) => a.entry.time.localeCompare(b.entry.time) || rank(a) - rank(b));
}

/** Those that have not ended, of the ones that the same warden started. */
export function openSessions(events: JournalEntry[]): Start[] {
  const open = new Map<string, Start>();
  for (const entry of events) {
    if (entry.type === "warden-started") open.clear();
    else if (entry.type === "session-ended") open.delete(entry.session);
    else if (isStart(entry)) open.set(entry.session, entry);
  }
  return [...open.values()];
}

/** The latest session, and those that were running when it began. */
export const latestSessions = (events: JournalEntry[]) =>
  openSessions(events.slice(0, events.findLastIndex(isStart) + 1));

/** The journal forgets a session sooner than its task does. */
export function taskStarts({ id, title, source, sessions }: Task, events: JournalEntry[]): Start[] {
  const known = new Map(events.filter(isStart).map((start) => [start.session, start]));
  const kind = source.type === "run" ? "work" : "task";
  const own = sessions.map(
    ({ id: session, startedAt: time }): Start =>
      known.get(session) ?? { format: 1, time, type: "session-started", session, kind, task: title, taskId: id },
  );
  // A wave's critic works for the task too.
  const others = [...known.values()].filter((start) => start.taskId === id && !own.includes(start));
  return [...own, ...others];
}

const LEADS = {
  critique: "The critic objected",
  question: "The agent asked",
  answer: "The owner answered",
  comment: "The owner commented",
};

/** What happened to a task outside its sessions. */
export function taskLines({ id, messages }: Task): Line[] {
  return messages.flatMap((message): Line[] => {
    if (message.type === "note") return [];
    const text =
      message.type === "check"
        ? `The check failed, and its output ends: ${quotedLine(message.text.slice(-300), 300)}`
        : `${LEADS[message.type]}: ${quotedLine(message.text, 1000)}`;
    const entry = { format: 1, time: message.time, type: "note", topic: "task", text } as const;
    return [{ key: `${id} ${message.id}`, entry }];
  });
}

/** With `isShared`, each line of a session that may run beside others begins with its task, or the end of its id. */
export function describeLine({ entry, start }: Line, isShared: boolean): string {
  const text = "repository" in entry ? describeDelivery(entry) : describeEntry(entry);
  if (!isShared || !start || !isRunKind(start.kind)) return withTime(entry.time, text);
  const mark = `[${start.taskId ?? start.session.slice(-4)}] `;
  return withTime(entry.time, `${mark}${text.replaceAll("\n", `\n${mark}`)}`);
}

export const lineJson = ({ entry, start }: Line) =>
  start ? { ...entry, session: start.session, taskId: start.taskId } : entry;
