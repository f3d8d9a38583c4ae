// An apply that is cut short may leave new walls in force that were never checked. This record has what they replaced,
// so that repeating the command checks them, reports them, and can still roll them back.
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { defineRecord } from "../../lib/record.ts";
import { shortHash } from "../../lib/short-hash.ts";
import { loadRecord, saveRecord } from "../../lib/state-file.ts";
import { installedSchema } from "../../policy/installed.ts";
import type { Home } from "../home.ts";
import type { Configuration } from "./installed-files.ts";

export const unfinishedApplyRecord = defineRecord({
  name: "The record of an unfinished apply",
  schema: z.object({ format: z.literal(1), installed: installedSchema, wallsText: z.string() }),
  next: "Verify the walls with `walledbox check --quick`.",
});

export function unfinishedApply(home: Home, box: string) {
  const path = join(home.unfinishedApplies, `${shortHash(box)}.json`);
  return {
    read(): Configuration | undefined {
      const record = loadRecord(unfinishedApplyRecord, path);
      return record && { installed: record.installed, wallsText: record.wallsText };
    },
    begin: (replaced: Configuration) => saveRecord(unfinishedApplyRecord, path, replaced, 0o600),
    end: () => rmSync(path, { force: true }),
  };
}
