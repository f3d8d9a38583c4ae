import { Readable } from "node:stream";
import { askRecovery } from "../../backups/cli/ask-recovery.ts";
import { openJobContext } from "../../backups/cli/records.ts";
import { runTask } from "../../backups/control/run-task.ts";
import type { OpenBox } from "../../box/cli/open-box.ts";
import { interruption, wasInterrupted } from "../../cli/interruption.ts";
import { note } from "../../cli/output.ts";
import { errorMessage } from "../../lib/failure.ts";
import { counted } from "../../lib/plain-text.ts";
import { findTask } from "../../tasks/cli/read-tasks.ts";
import { type Changes, changesSchema, type DiffRequest } from "../changes.ts";
import { findTaskWork } from "../task-work.ts";
import { findSubject, noSuchSession, othersSince, readSessions, subjectOfRun } from "./find-session.ts";
import { explainOtherVersion } from "./other-version.ts";
import { readCheckouts, withoutOwned } from "./owner-has.ts";

const COMPARE_WITHIN_MS = 5 * 60_000;

async function syncMirror(opened: OpenBox): Promise<boolean> {
  try {
    await askRecovery(opened, { type: "mirror" });
    return true;
  } catch (error) {
    if (wasInterrupted()) throw error;
    note(`The mirror could not be brought up to date, so the latest changes may be missing. ${errorMessage(error)}`);
    return false;
  }
}

/** The changes of the task, session or ref that `typed` names, or else all that the owner's checkout lacks. */
export async function readChanges(opened: OpenBox, typed: string | undefined, withPatches: boolean) {
  const { name, source } = opened.box;
  const context = await openJobContext(opened);
  const task = typed === undefined ? undefined : await findTask(opened.engine, name, typed);
  const sessions = typed === undefined ? [] : await readSessions(opened);
  const work = task && findTaskWork(task);
  const subject = task ? subjectOfRun(task) : typed === undefined ? undefined : findSubject(sessions, typed);
  if (typed === "last" && !subject) throw noSuchSession(name, typed);
  if (task && !work && !subject) {
    const changes: Changes = { checkout: null, parts: [], refs: [], notes: [`${task.id} has no work in the box.`] };
    return { changes, task, subject, isFresh: true, hasNoWork: true };
  }

  // An earlier session lies between two checkpoints, whatever has become of the box since.
  const isPast =
    subject &&
    subject.inRunAtMs === undefined &&
    sessions.slice(0, -1).some(({ id }) => id === (subject.lastId ?? subject.id));
  const [isFresh, checkouts] = await Promise.all([
    isPast || syncMirror(opened),
    subject || work ? [] : readCheckouts(process.cwd(), source, typed),
  ]);
  const request: DiffRequest = { withPatches, ref: subject || work ? undefined : typed, checkouts };
  const input = Readable.from([Buffer.from(JSON.stringify(request))]);
  const signal = AbortSignal.any([interruption(), AbortSignal.timeout(COMPARE_WITHIN_MS)]);
  const found = await runTask(context, { type: "diff", subject, work }, { input, signal }).catch((error) =>
    explainOtherVersion(opened, error),
  );
  const changes: Changes = await withoutOwned(changesSchema.parse(found));
  const others = task && subject ? othersSince(task, sessions).filter(({ id }) => id < (subject.lastId ?? "")) : [];
  if (others.length > 0)
    changes.notes.push(`This includes the work of ${counted(others.length, "other session")} that ran in between.`);
  return { changes, task, subject, isFresh, hasNoWork: false };
}
