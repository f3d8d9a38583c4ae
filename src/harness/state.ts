// What the hooks remember between events. On a full disk they forget, and the agent can still free space.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { orElse } from "../lib/or-else.ts";
import { defineRecord } from "../lib/record.ts";
import { appendToLog } from "../lib/rotating-log.ts";
import { replaceFile } from "./replace-file.ts";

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

/** Each reader checks the fields that it uses, since zod would slow the hook down. */
export const hookStateRecord = defineRecord<{ format: number }>({
  name: "What a hook remembers",
  schema: { safeParse: (value) => (Object(value).format === 1 ? { data: Object(value) } : {}) },
});

/** Undefined if it is missing, damaged or of a newer format. All of it can be worked out again, so nobody is told. */
export function readState<T>(path: string): Partial<T> | undefined {
  return orElse(() => Object(hookStateRecord.parse(readFileSync(path, "utf8"))), undefined);
}

export function writeState(path: string, state: object): boolean {
  return tryWriting(path, () => replaceFile(path, hookStateRecord.stringify(state), { flush: false }));
}

export function recordEvent(stateFolder: string, event: HarnessEvent): void {
  const paths = EVENT_FILES.toReversed().map((name) => join(stateFolder, name));
  const line = `${JSON.stringify({ format: 1, time: Date.now(), ...event })}\n`;
  tryWriting(join(stateFolder, EVENT_FILES[1]), () => appendToLog({ paths, maxFileBytes: MAX_EVENT_FILE_BYTES }, line));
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
