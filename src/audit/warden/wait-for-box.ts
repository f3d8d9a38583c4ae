import type { Supervisor } from "../../box/warden/supervisor.ts";
import { waitUntil } from "../../lib/wait.ts";
import type { StorageWatch } from "../../storage/warden/watch.ts";

type Waiting = {
  supervisor: Pick<Supervisor, "bringUp" | "fault">;
  shortage: StorageWatch["shortage"];
  isPaused(): boolean;
  isCancelled(): boolean;
  onWait(reason: string): void;
  everyMs?: number;
};

/**
 * Resolves once a run can have the box, or is cancelled. While it waits it asks nothing of the engine: the supervisor
 * keeps trying a box that is down, at its own pace.
 */
export async function waitForBox(waiting: Waiting): Promise<void> {
  const { supervisor, shortage, isPaused, isCancelled, onWait, everyMs = 1000 } = waiting;
  async function findObstacle(): Promise<string | undefined> {
    if (supervisor.fault()) return "the box to come up";
    if (isPaused()) return "the agent, which is paused";
    return (await shortage()) ? "free disk space in the box" : undefined;
  }
  async function isReady(): Promise<boolean> {
    if (isCancelled()) return true;
    const obstacle =
      (await findObstacle()) ??
      (await supervisor.bringUp().then(
        () => undefined,
        () => "the box to come up",
      ));
    if (obstacle) onWait(obstacle);
    return !obstacle;
  }
  await waitUntil(isReady, { everyMs });
}
