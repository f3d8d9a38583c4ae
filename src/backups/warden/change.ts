// Every change that discards something goes one way: stop the box, take a snapshot, make ready all that can be made
// ready, and only then record the change as pending and overwrite. Cut short before that record, it leaves the old
// state. Cut short after it, it is finished by the next warden.
import { writeFileSync } from "node:fs";
import { reportOf } from "../../box/step-event.ts";
import { windDown } from "../../box/warden/shutdown.ts";
import { Failure, messageOf } from "../../lib/failure.ts";
import { type Bench, runTask } from "../control/run-task.ts";
import { removeLeftovers, swapIn } from "../control/stage-container.ts";
import { systemWorks } from "../control/system-check.ts";
import type { Reason, Snapshot } from "../snapshot.ts";
import { FILLED_RECORD, type Pending } from "../state.ts";
import { boxContainer, snapshotNow, unfinished } from "./backups.ts";
import { type Desk, ownSnapshots } from "./context.ts";

const UNFINISHED_ALERT = "restore-unfinished";

export async function finishPending(desk: Desk, bench: Bench): Promise<void> {
  const { pending } = desk.state();
  if (!pending) return;
  try {
    if (pending.volumes) {
      const { snapshot, path, from } = pending.volumes;
      bench.progress("Restoring the volumes");
      await runTask(bench, { type: "restore-volumes", snapshot, path }, { storeOf: from });
      writeFileSync(FILLED_RECORD, JSON.stringify({ format: 1 }));
    }
    if (pending.container) {
      bench.progress("Switching to the new container");
      await swapIn(bench, pending.container);
    }
    desk.journal.record({ type: "note", topic: "recovery", text: pending.note, forAgent: true });
    const system = pending.container && {
      container: pending.container,
      systemSince: new Date().toISOString(),
      packagesToInstall: pending.packages,
    };
    desk.commit({ ...system, pending: undefined });
    desk.alerts.clear(UNFINISHED_ALERT);
  } catch (error) {
    const { message, next = "" } = unfinished(desk);
    const failure = new Failure(`${message} ${messageOf(error)}`, { next, output: reportOf(error).output });
    desk.alerts.raise({ cause: UNFINISHED_ALERT, text: failure.message, next });
    throw failure;
  }
}

/** Stops the box, and gives a snapshot of it as it was stopped. */
async function stopAndSave(desk: Desk, bench: Bench, reason: Reason): Promise<Snapshot | undefined> {
  const { pending } = desk.state();
  // What an unfinished change has half overwritten is in the snapshot that it took.
  if (pending) return ownSnapshots(desk).find(({ id }) => id === pending.undo);
  const isRunning = (await boxContainer(bench))?.isRunning;
  const works = reason === "repair" ? false : isRunning ? await systemWorks(bench) : undefined;
  if (isRunning) {
    bench.progress("Stopping the box");
    desk.beforeStop();
    await windDown(desk);
  }
  return snapshotNow(desk, bench, reason, works).catch((error) => {
    const { cause, ...details } = reportOf(error);
    throw new Failure(`The safety snapshot that comes first failed, so nothing was changed. ${cause}`, details);
  });
}

/**
 * Carries out what `prepare` plans, and gives the id of the snapshot that undoes it. With no `reason` there is
 * nothing to lose, and no snapshot is taken.
 */
export async function changeBox(
  desk: Desk,
  bench: Bench,
  reason: Reason | undefined,
  prepare: (undo: Snapshot | undefined) => Promise<Omit<Pending, "undo">>,
): Promise<string | undefined> {
  let undo: Snapshot | undefined;
  try {
    await desk.exclusively(async () => {
      try {
        undo = reason && (await stopAndSave(desk, bench, reason));
        desk.commit({ pending: { ...(await prepare(undo)), undo: undo?.id } });
      } finally {
        await removeLeftovers(bench, ["box"], desk.state().pending?.container);
      }
      await finishPending(desk, bench);
    });
  } catch (error) {
    await desk.bringUp().catch(() => {});
    throw error;
  }
  // The change is made. Whatever keeps the box from coming up is the keeper's to report.
  await desk.bringUp().catch((error) => bench.progress(`The box did not come up: ${messageOf(error)}`));
  return undo?.id;
}
