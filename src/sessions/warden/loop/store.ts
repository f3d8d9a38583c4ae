import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { Alerts } from "../../../journal/alerts.ts";
import { journalFiles } from "../../../journal/files.ts";
import { refuseNewerFormat } from "../../../lib/format.ts";
import { jsonOf } from "../../../lib/lines.ts";
import { type LoopState, NEW_LOOP, parseLoopState } from "../../loop-state.ts";

export type Store = { get(): LoopState; update(change: (state: LoopState) => LoopState): void };

export const STATE_LOST = "loop-state-lost";

function load(path: string, alerts: Alerts): LoopState {
  const text = existsSync(path) ? readFileSync(path, "utf8") : undefined;
  refuseNewerFormat(Object(jsonOf(text ?? "")).format, "The loop's state");
  try {
    return parseLoopState(text);
  } catch {
    renameSync(path, `${path}.damaged`);
    const next = "Give the task again with `walledbox run`.";
    alerts.raise({ cause: STATE_LOST, text: "The loop's state was damaged, so it has no task.", next });
    return NEW_LOOP;
  }
}

/** The loop's state, written at every change. `isSaved` is false while the disk refuses it. */
export function openStore(folder: string, alerts: Alerts, onChange: (state: LoopState) => void) {
  const path = journalFiles(folder).loop;
  let state = load(path, alerts);
  let isSaved = true;
  return {
    get: () => state,
    isSaved: () => isSaved,
    update(change: (state: LoopState) => LoopState): void {
      const next = change(state);
      if (isSaved && isDeepStrictEqual(next, state)) return;
      state = next;
      try {
        writeFileSync(`${path}.new`, JSON.stringify(state), { flush: true });
        renameSync(`${path}.new`, path);
        isSaved = true;
      } catch (error) {
        // A full disk must not end the warden.
        if (isSaved) console.error(`The loop's state cannot be written: ${error}`);
        isSaved = false;
      }
      onChange(state);
    },
  };
}
