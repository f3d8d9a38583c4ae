// What `logs` has to show, of the whole box or of one task.
import pLimit from "p-limit";
import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { DELIVERIES_FILE, deliveryRecord } from "../../forges/delivery-event.ts";
import type { Task } from "../../tasks/task.ts";
import { journalRecord } from "../entry.ts";
import {
  byTime,
  eventLines,
  type Line,
  latestSessions,
  type Start,
  taskLines,
  taskStarts,
  transcriptLine,
} from "./lines.ts";
import { JOURNAL, readEvents, readWardenFiles } from "./read-journal.ts";

export const DELIVERIES = `${PATHS.log}/${DELIVERIES_FILE}`;
const READ_AT_ONCE = 8;

export async function readTranscript(engine: Engine, box: string, start: Start): Promise<Line[]> {
  const entries = journalRecord.parseLines(await readWardenFiles(engine, box, [JOURNAL.transcript(start.session)]));
  return entries.map((entry, index) => transcriptLine(start, entry, index));
}

async function readTranscripts(engine: Engine, box: string, starts: Start[]): Promise<Line[][]> {
  const inTurn = pLimit(READ_AT_ONCE);
  return Promise.all(starts.map((start) => inTurn(() => readTranscript(engine, box, start))));
}

/** The warden's events, what went to GitHub, and the transcripts of the latest sessions, by time. */
export async function boxHistory(engine: Engine, box: string) {
  const events = await readEvents(engine, box);
  const [deliveries, transcripts] = await Promise.all([
    readWardenFiles(engine, box, [`${DELIVERIES}.1`, DELIVERIES]).then(deliveryRecord.parseLines),
    readTranscripts(engine, box, latestSessions(events)),
  ]);
  return { events, lines: byTime([...eventLines([...events, ...deliveries]), ...transcripts.flat()]) };
}

/** All of a task's sessions, and what it was asked and told between them. */
export async function taskHistory(engine: Engine, box: string, task: Task) {
  const events = await readEvents(engine, box);
  const starts = taskStarts(task, events);
  const transcripts = await readTranscripts(engine, box, starts);
  const ids = new Set(starts.map(({ session }) => session));
  const ends = events.filter((entry) => entry.type === "session-ended" && ids.has(entry.session));
  const lost = starts.filter((_, at) => transcripts[at]?.length === 0 && task.sessions[at]?.endedAt);
  const notices = lost.map((start) =>
    transcriptLine(
      start,
      { format: 1, time: start.time, type: "notice", text: "Its transcript is no longer kept." },
      0,
    ),
  );
  const own = eventLines([...starts, ...ends]);
  return { events, lines: byTime([...own, ...notices, ...transcripts.flat(), ...taskLines(task)]) };
}
