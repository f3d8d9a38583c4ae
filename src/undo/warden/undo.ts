// Both of these run in the mirror's turn, so no sync sees half an undo.
import { randomBytes } from "node:crypto";
import * as z from "zod";
import { type Pause, withPause } from "../../backups/control/pause.ts";
import { boxContainer, runTask } from "../../backups/control/run-task.ts";
import { copyToMirror, mirrorNow, refuseWhilePending } from "../../backups/warden/backups.ts";
import type { RecoveryContext } from "../../backups/warden/context.ts";
import { PATHS } from "../../box/paths.ts";
import { serializeFailure } from "../../box/step-event.ts";
import { journalFiles } from "../../journal/files.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { shortTime } from "../../lib/plain-text.ts";
import { loadRecord, saveRecord } from "../../lib/state-file.ts";
import { findIdleReason, loopRecord } from "../../sessions/loop-state.ts";
import { describeSubject, isUndoId, type Subject } from "../checkpoint-id.ts";
import { type Undone, type UndoPlan, type UndoRequest, undoneSchema, undoPlanSchema } from "../protocol.ts";
import { JOB_WITHIN_MS, jobDeadline, notSaved, quietly } from "./steps.ts";
import { endAsUndone, updateTasksAfter } from "./tasks.ts";

const UNFINISHED_ALERT = "undo-unfinished";
/** Each of the three jobs has its own deadline. A shorter pause would only leave the undo half done. */
const MAX_PAUSE_SECONDS = (3 * JOB_WITHIN_MS) / 1000;

export async function planUndo(context: RecoveryContext, subject: Subject): Promise<UndoPlan> {
  refuseWhilePending(context);
  const failure = await copyToMirror(context).then(() => undefined, notSaved);
  const plan = undoPlanSchema.parse(await runTask(context, { type: "plan-undo", subject }, jobDeadline()));
  if (failure && !plan.damage) throw failure;
  return plan;
}

/** The CLI has paused a running warden's loop. A stopped box has only the file, and would carry on when it starts. */
async function keepLoopPaused({ engine, installed, journal, alerts }: RecoveryContext): Promise<void> {
  const path = journalFiles(PATHS.journal).loop;
  const loop = loadRecord(loopRecord, path, alerts.reportDamage);
  if (await engine.box(installed.name).warden.isRunning()) {
    if (!loop?.running) return;
    throw new Failure(`The session ${loop.running.id} has just begun, so nothing was undone.`, {
      next: "Run the same command again.",
    });
  }
  if (!loop || findIdleReason(loop)) return;
  saveRecord(loopRecord, path, { ...loop, isPaused: true });
  journal.record({ type: "note", topic: "owner", text: "The owner paused the agent" });
}

async function repairGitFolder(context: RecoveryContext, subject: Subject, id: string): Promise<string[]> {
  context.progress("Making .git again");
  context.commit({ isUndoUnmirrored: true });
  return z.array(z.string()).parse(await runTask(context, { type: "repair-git", subject, id }, jobDeadline()));
}

function describeUndo(subject: Subject, { at }: Undone): string {
  const later = isUndoId(subject.id)
    ? "The work that it took away is back."
    : "The work that was done since then was taken away on purpose, whatever your memory says of it.";
  return `The owner undid ${describeSubject(subject.id)}. The repository's branches, stashes and uncommitted files are as they were at ${shortTime(at)} UTC. ${later} Ignored files, the rest of the box and what was pushed are unchanged.`;
}

async function saveAndPutBack(context: RecoveryContext, { subject, isDamaged, unfinished }: UndoRequest) {
  const id = `undo-${randomBytes(3).toString("hex")}`;
  const repaired = isDamaged ? await repairGitFolder(context, subject, id) : [];

  context.progress("Saving the present state");
  await copyToMirror(quietly(context), [{ id, at: "before" }]).catch((error) => Promise.reject(notSaved(error)));
  context.progress("Putting the repository back");
  context.commit({ isUndoUnmirrored: true });
  const undone = await runTask(context, { type: "undo", subject, id }, jobDeadline()).then(
    undoneSchema.parse,
    (error) => {
      const text = `The undo did not finish, and the repository may be partly changed. ${errorMessage(error)}`;
      const { output, next: finish = `Finish it with \`walledbox undo ${subject.id}\`.` } = serializeFailure(error);
      const next = `${finish} To go back instead, run \`walledbox undo ${unfinished ?? id}\`.`;
      context.alerts.raise({
        cause: UNFINISHED_ALERT,
        text,
        next: `${next} \`walledbox inbox --clear\` dismisses this.`,
      });
      throw new Failure(text, { output, next });
    },
  );
  context.journal.record({ type: "note", topic: "undo", text: describeUndo(subject, undone), forAgent: true });
  context.alerts.clear(UNFINISHED_ALERT);
  return { ...undone, notes: [...repaired, ...undone.notes] };
}

export async function undo(context: RecoveryContext, request: UndoRequest): Promise<Undone> {
  refuseWhilePending(context);
  await keepLoopPaused(context);
  // What a shell or a service wrote after the save would be written over, and kept nowhere.
  const work = (pause: Pause) => pause.begin().then(() => saveAndPutBack(context, request));
  const undone = await withPause(context, await boxContainer(context), work, MAX_PAUSE_SECONDS);
  if (request.task) endAsUndone(context.queue(), request.task);
  await updateTasksAfter(context, "An undo");
  // A failure has raised its own alert, and the undo is done all the same.
  await mirrorNow(quietly(context), [{ id: undone.undo, at: "after", undid: undone.undid }]).catch(() => {});
  return undone;
}
