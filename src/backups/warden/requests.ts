import type { WardenReply } from "../../box/warden-protocol.ts";
import { bringBackTask, planTaskUndo, undoTask } from "../../undo/warden/tasks.ts";
import { planUndo, undo } from "../../undo/warden/undo.ts";
import { boxContainer } from "../control/run-task.ts";
import { removeLeftovers } from "../control/stage-container.ts";
import type { RecoveryRequest } from "../protocol.ts";
import { mirrorNow, prepareExport, REWRITE_ALERT, refuseWhilePending, snapshotNow, upkeep } from "./backups.ts";
import type { RecoveryContext } from "./context.ts";
import { rebuild } from "./rebuild.ts";
import { adopt, restore } from "./restore.ts";

/** Undoes what a killed warden or its stand-in left: a paused box, jobs, and a container that was half made. */
export async function cleanUpAfterCrash(context: RecoveryContext, roles: string[]): Promise<void> {
  const box = await boxContainer(context);
  if (box?.isPaused) await context.engine.container(box.id).unpause();
  await context.engine.box(context.installed.name).sidecar.unpause();
  await removeLeftovers(context, ["backup", "mirror", "box", ...roles], context.state().pending?.container);
}

export function progressReply(text: string): WardenReply {
  return { type: "step", event: { id: "recovery", status: "running", detail: text } };
}

export async function carryOut(context: RecoveryContext, request: RecoveryRequest): Promise<unknown> {
  switch (request.type) {
    case "snapshot":
      refuseWhilePending(context);
      return snapshotNow(context, request.reason);
    case "restore":
      return restore(context, request.snapshot, request.path);
    case "adopt":
      return adopt(context, request.snapshot, request.from);
    case "rebuild":
      return rebuild(context);
    case "prepare-export":
      return prepareExport(context, request.snapshot);
    case "verify":
      return upkeep(context, true);
    case "mirror":
      refuseWhilePending(context);
      return mirrorNow(context);
    case "plan-undo":
      return planUndo(context, request.subject);
    case "undo":
      return undo(context, request);
    case "plan-undo-task":
      return planTaskUndo(context, request.task);
    case "undo-task":
      return undoTask(context, request.task);
    case "bring-back-task":
      return bringBackTask(context, request.task);
    case "dismiss-rewrite":
      return context.alerts.clear(REWRITE_ALERT);
  }
}
