// The tasks in an archive. It may come from anyone, so each is parsed, and none starts until the owner says so.
import { mkdirSync, rmSync } from "node:fs";
import { text } from "node:stream/consumers";
import { journalFiles } from "../../journal/files.ts";
import { Failure } from "../../lib/failure.ts";
import { parseOrReport } from "../../lib/record.ts";
import { saveRecord } from "../../lib/state-file.ts";
import { readContent, type TarEntry } from "../../lib/tar-entries.ts";
import { loopRecord, NEW_LOOP } from "../../sessions/loop-state.ts";
import { isActive, isFinished, type Task, taskRecord } from "../../tasks/task.ts";
import { cancelled, inState } from "../../tasks/transitions.ts";
import { checkpointIdSchema } from "../../undo/checkpoint-id.ts";
import { report } from "./report.ts";

const MAX_RECORD_BYTES = 32 * 1024 ** 2;

export const isTaskRecord = ({ kind, path }: TarEntry) =>
  kind === "file" && /^\/journal\/tasks\/t\d{1,9}\.json$/.test(path);

/** No session, wave or `run` goes on in the new box. */
function imported(stored: Task, now: Date): Task {
  // The id of a session becomes part of a path.
  const sessions = stored.sessions
    .filter(({ id }) => checkpointIdSchema.safeParse(id).success)
    .map((each) => (each.endedAt ? each : { ...each, endedAt: each.startedAt, outcome: "interrupted" as const }));
  const task = { ...stored, sessions };
  if (isFinished(task.state) || task.state === "review") return task;
  if (task.source.type === "run" || task.source.type === "wave")
    return cancelled(task, { reason: "owner", text: "It was under way when the box was exported." }, now);
  return isActive(task.state) ? inState({ ...task, claim: undefined }, "queued", now) : task;
}

/** One that failed for the task that it comes after is queued again if that one has not ended. */
const mayStart = ({ state, ending }: Task) =>
  state === "queued" || state === "scheduled" || ending?.reason === "dependency";

/** Gives the function that stores one of them in a new box's journal. */
export function receiveTasks(journal: string): (entry: TarEntry) => Promise<void> {
  const files = journalFiles(journal);
  // An earlier try may have read another archive.
  for (const path of [files.tasks, files.loop]) rmSync(path, { recursive: true, force: true });
  mkdirSync(files.tasks);
  let isPaused = false;
  return async (entry) => {
    const what = `The archive's ${entry.path}`;
    if (entry.size > MAX_RECORD_BYTES) throw new Failure(`${what} is too large to be the record of a task.`);
    const stored = parseOrReport(taskRecord, what, await text(readContent(entry)), () =>
      report({ type: "progress", text: `${what} is damaged, and is left out` }),
    );
    if (!stored) return;
    const task = imported(stored, new Date());
    if (!isPaused && mayStart(task)) {
      saveRecord(loopRecord, files.loop, { ...NEW_LOOP, isPaused: true });
      isPaused = true;
    }
    saveRecord(taskRecord, files.task(task.id), task);
  };
}
