import { existsSync } from "node:fs";
import { openStateFile } from "../../lib/state-file.ts";
import type { Warden } from "../../warden/context.ts";
import { readSnapshotCatalog, type Snapshot, STORE } from "../snapshot.ts";
import { RECOVERY_STATE, type RecoveryState, recoveryRecord } from "../state.ts";

/** How the work stands to the box's running. An errand for a stopped box starts nothing. */
type Keeping = {
  exclusively<T>(work: () => Promise<T>): Promise<T>;
  bringUp(): Promise<void>;
  beforeStop(): void;
};

/** What backups and restores work with, in the warden or in an errand. */
export type Desk = Pick<Warden, "engine" | "installed" | "journal" | "alerts"> &
  Keeping & {
    state(): RecoveryState;
    /** Throws if the change cannot be stored, and then does not make it. */
    commit(change: Partial<RecoveryState>): void;
    /** For a change that must hold even on a full disk, until the warden ends. */
    remember(change: Partial<RecoveryState>): void;
  };

export function openDesk(warden: Pick<Warden, "engine" | "installed" | "journal" | "alerts">, keeping: Keeping): Desk {
  const fresh = { systemSince: new Date(0).toISOString(), checks: 0 };
  const file = openStateFile(recoveryRecord, RECOVERY_STATE, fresh, warden.alerts.reportDamage);
  if (!existsSync(RECOVERY_STATE)) file.change({ systemSince: new Date().toISOString() });
  // A lost snapshot is reported now, and not only when it is needed.
  ownSnapshots(warden);
  return { ...warden, ...keeping, state: file.get, commit: file.commit, remember: file.change };
}

/** The box's own snapshots, oldest first. */
export function ownSnapshots({ alerts }: Pick<Warden, "alerts">): Snapshot[] {
  return readSnapshotCatalog(alerts.reportDamage);
}

export function isImageSaved(id: string): boolean {
  return existsSync(`${STORE.images}/${id}.json`);
}
