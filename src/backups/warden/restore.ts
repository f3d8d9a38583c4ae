import { existsSync } from "node:fs";
import { placeOf, savedPath } from "../../box/places.ts";
import { Failure } from "../../lib/failure.ts";
import { shortTime } from "../../lib/plain-text.ts";
import { provideImage, readCatalog } from "../control/images.ts";
import { type Bench, runTask } from "../control/run-task.ts";
import { stageContainer } from "../control/stage-container.ts";
import type { Restored } from "../protocol.ts";
import { findSnapshot, type Snapshot } from "../snapshot.ts";
import { FILLED_RECORD } from "../state.ts";
import { boxContainer, refuseWhilePending } from "./backups.ts";
import { changeBox } from "./change.ts";
import { type Desk, ownSnapshots } from "./context.ts";

export function howToReach(undo: Snapshot | undefined): string {
  return undo
    ? ` What was there before is in the snapshot ${undo.id}: \`walledbox snapshots copy ${undo.id} PATH DESTINATION\`.`
    : "";
}

/** A container with the whole of a snapshot's layer, if it has one. */
export async function stageWhole(bench: Bench, snapshot: Snapshot, storeOf?: string): Promise<string | undefined> {
  if (!snapshot.layer) return undefined;
  const image = await provideImage(bench, snapshot.image, await boxContainer(bench), storeOf);
  return stageContainer(bench, { image, parts: [{ snapshot, selection: { part: "all" }, storeOf }] });
}

/** A container with the present layer, but for `path`. */
async function stagePath(bench: Bench, snapshot: Snapshot, path: string, present: Snapshot | undefined) {
  const notHeld = new Failure(`The snapshot ${snapshot.id} does not hold ${path}.`, { next: "Nothing was changed." });
  if (!snapshot.layer) throw notHeld;
  const container = await stageContainer(bench, {
    image: await provideImage(bench, (present?.layer ? present : snapshot).image, await boxContainer(bench)),
    parts: [
      { snapshot, selection: { part: "only", path } },
      ...(present ? [{ snapshot: present, selection: { part: "except", path } } as const] : []),
    ],
  });
  if (!(await bench.engine.container(container).hasPath(path))) throw notHeld;
  return container;
}

export async function restore(desk: Desk, bench: Bench, typed: string, typedPath: string): Promise<Restored> {
  const snapshot = findSnapshot(ownSnapshots(desk), typed);
  const path = savedPath(typedPath);
  const { pending } = desk.state();
  // Only a restore that covers an unfinished one can take its place.
  if (path !== "/" && (pending?.container || pending?.volumes?.path !== path)) refuseWhilePending(desk);
  const isInLayer = path !== "/" && placeOf(path) === "layer";
  if (!isInLayer) await runTask(bench, { type: "find-in-volumes", snapshot, path });

  const what = path === "/" ? "the whole box, with /root/memory," : path;
  const undo = await changeBox(desk, bench, "restore", async (present) => {
    const note = `The owner restored ${what} to the snapshot ${snapshot.id} of ${shortTime(snapshot.time)} UTC.${howToReach(present)}`;
    if (isInLayer) return { note, container: await stagePath(bench, snapshot, path, present) };
    const volumes = { snapshot, path, from: bench.installed.name };
    return { note, volumes, container: path === "/" ? await stageWhole(bench, snapshot) : undefined };
  });
  return { snapshot, undo };
}

/** Fills a box that has never run. */
export async function adopt(desk: Desk, bench: Bench, typed: string, from: string): Promise<Restored> {
  if (existsSync(FILLED_RECORD)) throw new Failure("The box has files of its own already. Nothing was changed.");
  const snapshot = findSnapshot((await readCatalog(bench, from)).snapshots, typed);
  await changeBox(desk, bench, undefined, async () => ({
    note: `This box was made from the snapshot ${snapshot.id} of ${shortTime(snapshot.time)} UTC, which another box took.`,
    volumes: { snapshot, path: "/", from },
    container: await stageWhole(bench, snapshot, from),
  }));
  return { snapshot };
}
