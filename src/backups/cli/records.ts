// The records of a box's backups, read through the warden's container. That works while it is stopped.

import { requireInstalled } from "../../config/cli/installed-files.ts";
import type { Engine } from "../../engine/client.ts";
import { readWardenRecord } from "../../journal/cli/read-journal.ts";
import { refuseWhileKilled } from "../../kill/control/permit.ts";
import { readCatalog } from "../control/images.ts";
import type { JobContext } from "../control/run-task.ts";
import { parseCatalog, type Snapshot, STORE } from "../snapshot.ts";
import { RECOVERY_STATE, type RecoveryState, recoveryRecord } from "../state.ts";
import type { Target } from "./ask-recovery.ts";

export async function readRecoveryState(engine: Engine, box: string): Promise<RecoveryState | undefined> {
  return readWardenRecord(engine, box, recoveryRecord, RECOVERY_STATE);
}

export async function recordedSnapshots(engine: Engine, box: string): Promise<Snapshot[]> {
  const files = await engine.box(box).warden.readFiles(STORE.catalog);
  return parseCatalog([...files].map(([name, text]) => [name, text.toString()]));
}

/** For a job that this command runs itself. */
export async function openJobContext(target: Target): Promise<JobContext> {
  refuseWhileKilled(target.home);
  return {
    engine: target.engine,
    installed: await requireInstalled(target.engine, target.box.name),
    progress: () => {},
  };
}

/** The box's snapshots, even if its containers have been removed. */
export async function readSnapshots(target: Target): Promise<Snapshot[]> {
  const { engine, box } = target;
  if (await engine.box(box.name).warden.state()) return recordedSnapshots(engine, box.name);
  return (await readCatalog(await openJobContext(target))).snapshots;
}
