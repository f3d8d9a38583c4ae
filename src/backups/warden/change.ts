// Every change that discards something goes one way: stop the box, take a snapshot, make ready all that can be made
// ready, and only then record the change as pending and overwrite. Cut short before that record, it leaves the old
// state. Cut short after it, it is finished by the next warden.

import { rmSync, writeFileSync } from "node:fs";
import { PATHS } from "../../box/paths.ts";
import { serializeFailure } from "../../box/step-event.ts";
import { shutDownBox } from "../../box/warden/shutdown.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { updateTasksAfter } from "../../undo/warden/tasks.ts";
import { boxContainer, runTask } from "../control/run-task.ts";
import { removeLeftovers, swapIn } from "../control/stage-container.ts";
import { systemWorks } from "../control/system-check.ts";
import { isWithin } from "../places.ts";
import type { Reason, Snapshot } from "../snapshot.ts";
import type { Pending } from "../state.ts";
import { PENDING_MARK } from "../state.ts";
import { locateLayer, snapshotNow, unfinished } from "./backups.ts";
import { ownSnapshots, type RecoveryContext } from "./context.ts";

const UNFINISHED_ALERT = "restore-unfinished";
const GIT_FOLDER = `${PATHS.workspace}/.git`;

export async function finishPending(context: RecoveryContext): Promise<void> {
  const { pending } = context.state();
  if (!pending) return;
  try {
    if (pending.volumes) {
      const { snapshot, path, from } = pending.volumes;
      context.progress("Restoring the volumes");
      await runTask(context, { type: "restore-volumes", snapshot, path }, { storeOf: from });
      writeFileSync(PATHS.filledMark, JSON.stringify({ format: 1 }));
      if (isWithin(GIT_FOLDER, path) || isWithin(path, GIT_FOLDER)) await updateTasksAfter(context, "A restore");
    }
    if (pending.container) {
      context.progress("Switching to the new container");
      await swapIn(context, pending.container);
    }
    context.journal.record({ type: "note", topic: "recovery", text: pending.note, forAgent: true });
    const system = pending.container && {
      container: pending.container,
      systemSince: new Date().toISOString(),
      packagesToInstall: pending.packages,
    };
    context.commit({ ...system, pending: undefined });
    rmSync(PENDING_MARK, { force: true });
    context.alerts.clear(UNFINISHED_ALERT);
  } catch (error) {
    const { message, next = "" } = unfinished(context);
    const failure = new Failure(`${message} ${errorMessage(error)}`, { next, output: serializeFailure(error).output });
    context.alerts.raise({ cause: UNFINISHED_ALERT, text: failure.message, next });
    throw failure;
  }
}

/** Stops the box, and gives a snapshot of it as it was stopped. */
async function stopAndSave(context: RecoveryContext, reason: Reason): Promise<Snapshot | undefined> {
  const { pending } = context.state();
  // What an unfinished change has half overwritten is in the snapshot that it took.
  if (pending) return ownSnapshots(context).find(({ id }) => id === pending.undo);
  const box = await boxContainer(context);
  const isRunning = box?.isRunning;
  // A container that the engine cannot start is no sign of a broken system.
  const isWreck = reason === "repair" && (!box || box.id !== context.stuckContainer?.());
  const works = isWreck ? false : isRunning ? await systemWorks(context) : undefined;
  if (isRunning) {
    context.progress("Stopping the box");
    await Promise.all([context.beforeStop(), locateLayer(context)]);
    await shutDownBox({ ...context, installed: async () => context.installed });
  } else {
    // It outlives a box that ended by itself, until the next bring-up, and writes to the same volumes.
    await context.engine.box(context.installed.name).sidecar.stop();
  }
  return snapshotNow(context, reason, works).catch((error) => {
    const { cause, ...details } = serializeFailure(error);
    throw new Failure(`The safety snapshot that comes first failed, so nothing was changed. ${cause}`, details);
  });
}

/**
 * Carries out what `prepare` plans, and gives the id of the snapshot that undoes it. With no `reason` there is
 * nothing to lose, and no snapshot is taken. `stage` makes a container that does not depend on that snapshot, and
 * runs beside it.
 */
export async function changeBox(
  context: RecoveryContext,
  reason: Reason | undefined,
  prepare: (undo: Snapshot | undefined) => Promise<Omit<Pending, "undo">>,
  stage?: () => Promise<string | undefined>,
): Promise<string | undefined> {
  let undo: Snapshot | undefined;
  try {
    await context.exclusively(async () => {
      try {
        const work = [reason && stopAndSave(context, reason), stage?.()] as const;
        // Neither may go on behind the clearing up of the other's failure.
        await Promise.allSettled(work);
        const [saved, container] = await Promise.all(work);
        undo = saved;
        context.commit({ pending: { container, ...(await prepare(undo)), undo: undo?.id } });
        writeFileSync(PENDING_MARK, "", { flush: true });
      } finally {
        await removeLeftovers(context, ["box"], context.state().pending?.container);
      }
      await finishPending(context);
    });
  } catch (error) {
    await context.bringUp().catch(() => {});
    throw error;
  }
  // The change is made. Whatever keeps the box from coming up is the supervisor's to report.
  await context.bringUp().catch((error) => context.progress(`The box did not come up: ${errorMessage(error)}`));
  // Some engines tell it only while the new container runs, and the next snapshot may find the box stopped.
  locateLayer(context).catch(() => {});
  return undo?.id;
}
