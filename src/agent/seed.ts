import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { jsonOf } from "../messages/lines.ts";
import { seededState } from "./seeded-state.ts";

/** Runs in the box before each start of Claude Code, so that it opens with no dialog. */
export async function main(): Promise<void> {
  const path = join(homedir(), ".claude.json");
  const text = existsSync(path) ? readFileSync(path, "utf8") : "";
  const state = seededState(text, process.cwd());
  if (isDeepStrictEqual(state, jsonOf(text))) return;
  if (text.trim() !== "" && jsonOf(text) === undefined) renameSync(path, `${path}.damaged`);
  writeFileSync(`${path}.${process.pid}`, JSON.stringify(state, null, 2), { mode: 0o600 });
  renameSync(`${path}.${process.pid}`, path);
}
