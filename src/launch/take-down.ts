import type { Engine } from "../engine/client.ts";
import { listContainers, removeContainer, stopContainer } from "../engine/containers.ts";
import { listVolumes, removeVolume } from "../engine/volumes.ts";
import { boxFilter, partName } from "../walls/names.ts";

/** The warden goes first, since it would start the others again. Stopped by hand, it stays so through a reboot. */
export async function stopBox(engine: Engine, box: string): Promise<void> {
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
