import { readFileSync } from "node:fs";
import { parseStored } from "../messages/format.ts";
import { type Installed, installedSchema } from "../walls/installed.ts";
import { PATHS } from "../walls/paths.ts";

/** The box's record, as each of its containers has it mounted. */
export function readInstalled(): Installed {
  return parseStored(installedSchema, readFileSync(PATHS.installed, "utf8"), PATHS.installed);
}
