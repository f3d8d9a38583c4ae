import type { Engine } from "../../engine/client.ts";
import { stopServices } from "../../services/control/stop-services.ts";
import { boxFilter, LABELS } from "../names.ts";
import { endContainers, isAlive } from "./end-containers.ts";

/** A paused box cannot stop its services. The snapshot that paused it is given up first, so that none is torn. */
async function thaw(engine: Engine, box: string): Promise<void> {
  if (!(await engine.box(box).state())?.isPaused) return;
  await endContainers(engine, boxFilter(box), (labels) => labels[LABELS.role] !== "box");
  await engine.box(box).unpause();
}

/** Stopped by hand, a box stays so through a reboot. `tell` hears of services that did not stop cleanly. */
export async function stopBox(engine: Engine, box: string, tell: (problem: string) => void = () => {}): Promise<void> {
  await thaw(engine, box);
  const problem = await stopServices(engine, box);
  if (problem) tell(problem);
  // The warden goes before the rest, since it would start them again.
  await engine.box(box).warden.stop();
  // A start that the warden had asked for may still be under way, so look again until all is still.
  for (let round = 0; round < 3; round++) {
    const containers = await engine.box(box).containers();
    if (round > 0 && !containers.some(isAlive)) return;
    await Promise.all(containers.map(({ id }) => engine.container(id).stop()));
  }
  // What still runs is killed. This throws if even that does not end it.
  await endContainers(engine, boxFilter(box));
}

export async function removeContainers(engine: Engine, box: string): Promise<void> {
  const { warden, containers } = engine.box(box);
  await warden.remove();
  for (let left = await containers(); left.length > 0; left = await containers())
    await Promise.all(left.map(({ id }) => engine.container(id).remove()));
}

/** Removes a box's containers and volumes. It is safe to run again after any failure. */
export async function removeBox(engine: Engine, box: string): Promise<void> {
  await removeContainers(engine, box);
  await Promise.all((await engine.box(box).volumes()).map(({ name }) => engine.volumes.remove(name)));
}
