// What the hooks remember between events. On a full disk they forget, and the agent can still free space.
import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { FORMAT } from "../lib/format.ts";

export type HarnessEvent =
  | { type: "drawn"; id: string; on: "prompt" | "tools" | "compaction" }
  | { type: "blocked" | "asked"; rule: string }
  | { type: "reviewed"; verdict: "approved" | "rejected" };

/** The older of the two comes first. */
export const EVENT_FILES = ["events.1.jsonl", "events.jsonl"] as const;
export const MAX_EVENT_FILE_BYTES = 480 * 1024;
const KEEP_STATE_MS = 30 * 24 * 3600_000;

/** Whether it worked. */
function tryWriting(path: string, write: () => void): boolean {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    write();
    return true;
  } catch {
    return false;
  }
}

export function statePath(stateFolder: string, kind: "agents" | "approvals", name: string): string {
  return join(stateFolder, kind, `${name.replace(/[^\w-]/g, "_").slice(0, 200)}.json`);
}

/** Undefined if it is missing, damaged or of another format. */
export function readState<T>(path: string): Partial<T> | undefined {
  try {
    const state = JSON.parse(readFileSync(path, "utf8"));
    return state.format === FORMAT ? state : undefined;
  } catch {
    return undefined;
  }
}

export function writeState(path: string, state: object): boolean {
  return tryWriting(path, () => {
    writeFileSync(`${path}.${process.pid}`, JSON.stringify({ ...state, format: FORMAT }));
    renameSync(`${path}.${process.pid}`, path);
  });
}

export function recordEvent(stateFolder: string, event: HarnessEvent): void {
  const path = join(stateFolder, EVENT_FILES[1]);
  tryWriting(path, () => {
    appendFileSync(path, `${JSON.stringify({ format: FORMAT, time: Date.now(), ...event })}\n`);
    if (statSync(path).size > MAX_EVENT_FILE_BYTES) renameSync(path, join(stateFolder, EVENT_FILES[0]));
  });
}

export function forgetOldState(stateFolder: string): void {
  for (const folder of [join(stateFolder, "agents"), join(stateFolder, "approvals")]) {
    tryWriting(join(folder, "any"), () => {
      for (const path of readdirSync(folder).map((name) => join(folder, name))) {
        if (statSync(path).mtimeMs < Date.now() - KEEP_STATE_MS) rmSync(path);
      }
    });
  }
}
