// Follows the warden's events, and the transcript of each session for as long as that runs.
import type { Engine } from "../../engine/client.ts";
import { readStdout } from "../../engine/streams.ts";
import { deliveryRecord } from "../../forges/delivery-event.ts";
import { readLines } from "../../lib/lines.ts";
import { type JournalEntry, journalRecord } from "../entry.ts";
import followScript from "./follow-files.sh?raw";
import { DELIVERIES, readTranscript } from "./history.ts";
import { eventLines, type Line, openSessions, type Start, transcriptLine } from "./lines.ts";
import { JOURNAL } from "./read-journal.ts";

type Following = {
  engine: Engine;
  box: string;
  /** The events that have been dealt with. */
  events: JournalEntry[];
  isWanted(line: Line): boolean;
  /** It may be given a line more than once. */
  print(line: Line): void;
  signal: AbortSignal;
};

/** Each file from its first line, so that nothing falls between the history and what follows. */
async function* tail({ engine, box }: Following, paths: string[], signal: AbortSignal): AsyncGenerator<string> {
  const command = ["sh", "-c", followScript, "follow", "--quiet", "--lines=+1", "--sleep-interval=0.2", ...paths];
  const { connection } = await engine.box(box).warden.startExec({ command });
  const close = () => connection.destroy();
  signal.addEventListener("abort", close);
  try {
    if (!signal.aborted) yield* readLines(readStdout(connection), 1024 * 1024);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    signal.removeEventListener("abort", close);
    close();
  }
}

/** Gives the function that stops it, and prints what is left. */
function followSession(following: Following, start: Start): () => Promise<void> {
  const { engine, box, print } = following;
  const stop = new AbortController();
  async function printAll(): Promise<void> {
    let index = 0;
    for await (const text of tail(following, [JOURNAL.transcript(start.session)], stop.signal))
      for (const entry of journalRecord.parseLines(text)) print(transcriptLine(start, entry, index++));
  }
  // If it fails, the lines are only late.
  printAll().catch(() => {});
  return async () => {
    stop.abort();
    for (const line of await readTranscript(engine, box, start).catch(() => [])) print(line);
  };
}

/** Resolves when the warden ends, or the signal aborts. */
export async function follow(following: Following): Promise<void> {
  const { events, isWanted, print, signal } = following;
  const starts = new Map<string, Start>();
  const past = new Set(eventLines(events, starts).map(({ key }) => key));
  const open = new Map<string, () => Promise<void>>();
  const begin = (start: Start) => open.set(start.session, followSession(following, start));
  try {
    for (const { start } of eventLines(openSessions(events)).filter(isWanted)) if (start) begin(start);
    for await (const text of tail(following, [DELIVERIES, JOURNAL.events], signal)) {
      for (const line of eventLines([...deliveryRecord.parseLines(text), ...journalRecord.parseLines(text)], starts)) {
        if (past.has(line.key) || !isWanted(line)) continue;
        const { entry } = line;
        if (entry.type === "session-ended") {
          await open.get(entry.session)?.();
          open.delete(entry.session);
        }
        print(line);
        if (entry.type === "session-started") begin(entry);
      }
    }
  } finally {
    await Promise.all([...open.values()].map((finish) => finish()));
  }
}
