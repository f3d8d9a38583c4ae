import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { FORMAT } from "../../lib/format.ts";
import type { Warden } from "../../warden/context.ts";
import { catalogOf, type Snapshot, STORE } from "../snapshot.ts";
import { parseRecoveryState, RECOVERY_STATE, type RecoveryState } from "../state.ts";

/** How the work stands to the box's running. An errand for a stopped box starts nothing. */
type Keeping = {
  exclusively<T>(work: () => Promise<T>): Promise<T>;
  bringUp(): Promise<void>;
  beforeStop(): void;
};

/** What backups and restores work with, in the warden or in an errand. */
export type Desk = Omit<Warden, "keeper"> &
  Keeping & {
    state(): RecoveryState;
    /** Throws if the change cannot be stored, and then does not make it. */
    commit(change: Partial<RecoveryState>): void;
    /** For a change that must hold even on a full disk, until the warden ends. */
    remember(change: Partial<RecoveryState>): void;
  };

export function openDesk(warden: Omit<Warden, "keeper">, keeping: Keeping): Desk {
  const stored = parseRecoveryState(existsSync(RECOVERY_STATE) ? readFileSync(RECOVERY_STATE, "utf8") : undefined);
  let state = stored ?? { format: FORMAT, systemSince: new Date().toISOString(), checks: 0 };
  function commit(change: Partial<RecoveryState>): void {
    writeFileSync(`${RECOVERY_STATE}.new`, JSON.stringify({ ...state, ...change }), { flush: true });
    renameSync(`${RECOVERY_STATE}.new`, RECOVERY_STATE);
    state = { ...state, ...change };
  }
  function remember(change: Partial<RecoveryState>): void {
    state = { ...state, ...change };
    try {
      commit({});
    } catch (error) {
      console.error(`The record of the backups cannot be written: ${error}`);
    }
  }
  if (!stored) remember({});
  return { ...warden, ...keeping, state: () => state, commit, remember };
}

const namesIn = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);

/** The box's own snapshots, oldest first. */
export function ownSnapshots(): Snapshot[] {
  return catalogOf(namesIn(STORE.catalog).map((name) => readFileSync(`${STORE.catalog}/${name}`, "utf8")));
}

export function isImageSaved(id: string): boolean {
  return existsSync(`${STORE.images}/${id}.json`);
}
