// Which harnesses have a `ship` report. All others are "unevaluated".
import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Home } from "../config/home.ts";
import { defineRecord } from "../lib/record.ts";
import { loadRecord, saveRecord } from "../lib/state-file.ts";

export const shippedRecord = defineRecord({
  name: "The record that a harness passed its eval",
  schema: z.object({ format: z.literal(1), report: z.string() }),
  next: "Run `walledbox eval run` on that plan to write it again.",
});

const shippedFolder = (home: Home) => join(home.evals, "shipped");

/** The path of the HTML report that shipped the harness with this hash, if one did. */
export function findShipReport(home: Home, hash: string): string | undefined {
  const path = join(shippedFolder(home), `${hash}.json`);
  return /^[0-9a-f]+$/.test(hash) ? loadRecord(shippedRecord, path)?.report : undefined;
}

/** Keeps the record in step with a report. One that is judged again and no longer ships takes its record away. */
export function noteVerdict(home: Home, hash: string, report: string, ships: boolean): void {
  const path = join(shippedFolder(home), `${hash}.json`);
  if (ships) saveRecord(shippedRecord, path, { report });
  else if (findShipReport(home, hash) === report) rmSync(path);
}
