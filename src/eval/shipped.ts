// Which harnesses have a `ship` report. All others are "unevaluated".
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Home } from "../config/home.ts";
import { FORMAT, parseStored } from "../lib/format.ts";
import { writeWhole } from "./write-whole.ts";

const recordSchema = z.object({ format: z.literal(FORMAT), report: z.string() });

const folderOf = (home: Home) => join(home.evals, "shipped");

/** The path of the HTML report that shipped the harness with this hash, if one did. */
export function shipReportOf(home: Home, hash: string): string | undefined {
  const path = join(folderOf(home), `${hash}.json`);
  if (!/^[0-9a-f]+$/.test(hash) || !existsSync(path)) return undefined;
  return parseStored(recordSchema, readFileSync(path, "utf8"), path).report;
}

/** Keeps the record in step with a report. One that is judged again and no longer ships takes its record away. */
export function noteVerdict(home: Home, hash: string, report: string, ships: boolean): void {
  const path = join(folderOf(home), `${hash}.json`);
  mkdirSync(folderOf(home), { recursive: true });
  if (ships) writeWhole(path, `${JSON.stringify({ format: FORMAT, report })}\n`);
  else if (shipReportOf(home, hash) === report) rmSync(path);
}
