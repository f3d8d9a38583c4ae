import { PATHS } from "../box/paths.ts";
import { readStoredText } from "../lib/state-file.ts";
import { type Installed, installedRecord } from "../policy/installed.ts";

/** The box's record, as each of its containers has it mounted. */
export function readInstalled(): Installed {
  return installedRecord.parse(readStoredText(PATHS.installed) ?? "");
}
