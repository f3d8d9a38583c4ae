import { readFileSync } from "node:fs";
import { PATHS } from "../box/paths.ts";
import { parseStored } from "../lib/format.ts";
import { type Installed, installedSchema } from "../policy/installed.ts";

/** The box's record, as each of its containers has it mounted. */
export function readInstalled(): Installed {
  return parseStored(installedSchema, readFileSync(PATHS.installed, "utf8"), PATHS.installed);
}
