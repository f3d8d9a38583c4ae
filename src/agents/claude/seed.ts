import { existsSync, readFileSync, renameSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { tryParseJson } from "../../lib/lines.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { writeAtomically } from "../../lib/write-atomically.ts";
import { seededState } from "./seeded-state.ts";
import {
  cloudVariables,
  findMainCheckout,
  LIST_SETTINGS_VARIABLE,
  listSettings,
  readSettingsFiles,
} from "./settings-files.ts";

/** Claude Code then opens with no dialog. */
function answerDialogs(): void {
  const path = join(homedir(), ".claude.json");
  const text = existsSync(path) ? readFileSync(path, "utf8") : "";
  // So the tasks' sessions, which start side by side, find nothing to write.
  const state = seededState(text, findMainCheckout(process.cwd()) ?? process.cwd());
  if (isDeepStrictEqual(state, tryParseJson(text))) return;
  if (text.trim() !== "" && tryParseJson(text) === undefined) renameSync(path, `${path}.damaged`);
  writeAtomically(path, JSON.stringify(state, null, 2), 0o600);
}

/** Runs in the box before each start of Claude Code, and prints commands for the shell that starts it. */
export async function main(): Promise<void> {
  answerDialogs();
  const files = readSettingsFiles(process.cwd(), homedir());
  for (const [name, value] of files.flatMap(cloudVariables)) console.log(`export ${name}=${shellWord(value)}`);
  if (!process.env[LIST_SETTINGS_VARIABLE]) return;
  const line = JSON.stringify({ type: "settings", settings: files.flatMap(listSettings) });
  // The agent can run `claude` too, and must not get this line.
  console.log(`unset ${LIST_SETTINGS_VARIABLE}; printf '%s\\n' ${shellWord(line)}`);
}
