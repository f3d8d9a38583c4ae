import type { Engine } from "../../engine/client.ts";
import { inspectContainer, listContainers, removeContainer, stopContainer } from "../../engine/containers.ts";
import { listVolumes, removeVolume } from "../../engine/volumes.ts";
import { stopServices } from "../../services/control/stop-services.ts";
import { boxFilter, LABELS, partName } from "../names.ts";
import { endContainers } from "./end-containers.ts";

/** A paused box cannot stop its services. The snapshot that paused it is given up first, so that none is torn. */
async function thaw(engine: Engine, box: string): Promise<void> {
  if (!(await inspectContainer(engine, partName(box, "box")))?.State.Paused) return;
  await endContainers(engine, boxFilter(box), (labels) => labels[LABELS.role] !== "box");
  await engine.call("POST", `/containers/${partName(box, "box")}/unpause`, { allow: [404, 409, 500] });
}

/** Stopped by hand, a box stays so through a reboot. `tell` hears of services that did not stop cleanly. */
export async function stopBox(engine: Engine, box: string, tell: (problem: string) => void = () => {}): Promise<void> {
  await thaw(engine, box);
  const problem = await stopServices(engine, box);
  if (problem) tell(problem);
  // The warden goes before the rest, since it would start them again.
  await stopContainer(engine, partName(box, "warden"));
  // A start that the warden had asked for may still be under way, so look again until all is still.
  for (let round = 0; round < 3; round++) {
    const containers = await listContainers(engine, boxFilter(box));
    if (round > 0 && !containers.some(({ State }) => State === "running" || State === "paused")) return;
    await Promise.all(containers.map(({ Id }) => stopContainer(engine, Id)));
  }
}

/** Removes a box's containers and volumes. It is safe to run again after any failure. */
export async function removeBox(engine: Engine, box: string): Promise<void> {
  await removeContainer(engine, partName(box, "warden"));
  for (
    let left = await listContainers(engine, boxFilter(box));
    left.length > 0;
    left = await listContainers(engine, boxFilter(box))
  ) {
    await Promise.all(left.map(({ Id }) => removeContainer(engine, Id)));
  }
  await Promise.all((await listVolumes(engine, boxFilter(box))).map(({ Name }) => removeVolume(engine, Name)));
}
