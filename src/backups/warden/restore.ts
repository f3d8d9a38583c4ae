import { existsSync } from "node:fs";
import { PATHS } from "../../box/paths.ts";
import { Failure } from "../../lib/failure.ts";
import { shortTime } from "../../lib/plain-text.ts";
import { provideImage, readCatalog } from "../control/images.ts";
import { type JobContext, runTask } from "../control/run-task.ts";
import { stageContainer } from "../control/stage-container.ts";
import { classifyPath, savedPath } from "../places.ts";
import type { Restored } from "../protocol.ts";
import { findSnapshot, findSnapshotToRestore, type Snapshot } from "../snapshot.ts";
import { refuseWhilePending } from "./backups.ts";
import { changeBox } from "./change.ts";
import { ownSnapshots, type RecoveryContext } from "./context.ts";

export function describeWayBack(undo: Snapshot | undefined): string {
  return undo
    ? ` What was there before is in the snapshot ${undo.id}: \`walledbox snapshots copy ${undo.id} PATH DESTINATION\`.`
    : "";
}

/** A container with the whole of a snapshot's layer, if it has one. */
export async function stageWhole(context: JobContext, snapshot: Snapshot, storeOf?: string) {
  if (!snapshot.layer) return undefined;
  const image = await provideImage(context, snapshot.image, storeOf);
  return stageContainer(context, { image, parts: [{ snapshot, selection: { part: "all" }, storeOf }] });
}

/** A container with the present layer, but for `path`. */
async function stagePath(context: JobContext, snapshot: Snapshot, path: string, present: Snapshot | undefined) {
  const notHeld = new Failure(`The snapshot ${snapshot.id} does not hold ${path}.`, { next: "Nothing was changed." });
  if (!snapshot.layer) throw notHeld;
  const container = await stageContainer(context, {
    image: await provideImage(context, (present?.layer ? present : snapshot).image),
    parts: [
      { snapshot, selection: { part: "only", path } },
      ...(present ? [{ snapshot: present, selection: { part: "except", path } } as const] : []),
    ],
  });
  if (!(await context.engine.container(container).hasPath(path))) throw notHeld;
  return container;
}

export async function restore(context: RecoveryContext, typed: string, typedPath: string): Promise<Restored> {
  const snapshot = findSnapshotToRestore(ownSnapshots(context), typed);
  const path = savedPath(typedPath);
  const { pending } = context.state();
  // Only a restore that covers an unfinished one can take its place.
  if (path !== "/" && (pending?.container || pending?.volumes?.path !== path)) refuseWhilePending(context);
  const isInLayer = path !== "/" && classifyPath(path) === "layer";
  if (!isInLayer) await runTask(context, { type: "find-in-volumes", snapshot, path });

  const what = path === "/" ? "the whole box, with /root/memory," : path;
  const prepare = async (present: Snapshot | undefined) => {
    const note = `The owner restored ${what} to the snapshot ${snapshot.id} of ${shortTime(snapshot.time)} UTC.${describeWayBack(present)}`;
    if (isInLayer) return { note, container: await stagePath(context, snapshot, path, present) };
    return { note, volumes: { snapshot, path, from: context.installed.name } };
  };
  const stage = path === "/" ? () => stageWhole(context, snapshot) : undefined;
  const undo = await changeBox(context, "restore", prepare, stage);
  return { snapshot, undo };
}

/** Fills a box that has never run. */
export async function adopt(context: RecoveryContext, typed: string, from: string): Promise<Restored> {
  if (existsSync(PATHS.filledMark)) throw new Failure("The box has files of its own already. Nothing was changed.");
  const snapshot = findSnapshot((await readCatalog(context, from)).snapshots, typed);
  await changeBox(context, undefined, async () => ({
    note: `This box was made from the snapshot ${snapshot.id} of ${shortTime(snapshot.time)} UTC, which another box took.`,
    volumes: { snapshot, path: "/", from },
    container: await stageWhole(context, snapshot, from),
  }));
  return { snapshot };
}
