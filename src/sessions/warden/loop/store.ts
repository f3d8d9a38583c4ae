import type { Alerts } from "../../../journal/alerts.ts";
import { journalFiles } from "../../../journal/files.ts";
import { openStateFile } from "../../../lib/state-file.ts";
import { type LoopState, loopRecord, NEW_LOOP } from "../../loop-state.ts";

export type Store = { get(): LoopState; update(change: (state: LoopState) => LoopState): void };

export const STATE_LOST = "loop-state-lost";

/** The loop's state, written at every change. `isSaved` is false while the disk refuses it. */
export function openStore(folder: string, alerts: Alerts, onChange: (state: LoopState) => void) {
  const file = openStateFile(loopRecord, journalFiles(folder).loop, NEW_LOOP, ({ text, next }) =>
    alerts.raise({ cause: STATE_LOST, text, next }),
  );
  return {
    get: file.get,
    isSaved: file.isSaved,
    update(change: (state: LoopState) => LoopState): void {
      const before = file.get();
      file.set(change(before));
      if (file.get() !== before) onChange(file.get());
    },
  };
}
