import type { WardenReply } from "../../box/warden-protocol.ts";
import type { Bench } from "../control/run-task.ts";
import { removeLeftovers } from "../control/stage-container.ts";
import type { RecoveryRequest } from "../protocol.ts";
import { mirrorNow, prepareExport, REWRITE_ALERT, refuseWhilePending, snapshotNow, upkeep } from "./backups.ts";
import type { Desk } from "./context.ts";
import { rebuild } from "./rebuild.ts";
import { adopt, restore } from "./restore.ts";

/** Undoes what a killed warden or errand left: a paused box, jobs, and a container that was half made. */
export async function clearUp(desk: Desk, bench: Bench, roles: string[]): Promise<void> {
  const box = await bench.engine.box(bench.installed.name).state();
  if (box?.isPaused) await bench.engine.container(box.id).unpause();
  await removeLeftovers(bench, ["backup", "mirror", "box", ...roles], desk.state().pending?.container);
}

export function progressReply(text: string): WardenReply {
  return { type: "step", event: { id: "recovery", status: "running", detail: text } };
}

export async function carryOut(desk: Desk, bench: Bench, request: RecoveryRequest): Promise<unknown> {
  switch (request.type) {
    case "snapshot":
      refuseWhilePending(desk);
      return snapshotNow(desk, bench, request.reason);
    case "restore":
      return restore(desk, bench, request.snapshot, request.path);
    case "adopt":
      return adopt(desk, bench, request.snapshot, request.from);
    case "rebuild":
      return rebuild(desk, bench);
    case "prepare-export":
      return prepareExport(desk, bench, request.snapshot);
    case "verify":
      return upkeep(desk, bench, true);
    case "mirror":
      refuseWhilePending(desk);
      return mirrorNow(desk, bench);
    case "dismiss-rewrite":
      return desk.alerts.clear(REWRITE_ALERT);
  }
}
