import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { journalFiles } from "../../journal/files.ts";
import { FORMAT, parseStored } from "../../lib/format.ts";
import { type FiledIssue, filedIssuesSchema, type Run, runSchema } from "../protocol.ts";

const KEPT_RUNS = 50;

function writeJson(path: string, value: unknown): void {
  writeFileSync(`${path}.new`, JSON.stringify(value), { flush: true });
  renameSync(`${path}.new`, path);
}

export type RunStore = ReturnType<typeof openRunStore>;

/** One file for each audit and wave, and the list of the issues that audits filed. Only the latest run can be running. */
export function openRunStore(folder: string) {
  const files = journalFiles(folder);
  mkdirSync(files.runs, { recursive: true });
  const names = () =>
    readdirSync(files.runs)
      .filter((name) => name.endsWith(".json"))
      .sort();
  const read = (name: string) =>
    parseStored(runSchema, readFileSync(join(files.runs, name), "utf8"), `The run ${name}`);
  const last = names().at(-1);
  let latest = last === undefined ? undefined : read(last);

  return {
    latest: () => latest,
    save(run: Run): void {
      writeJson(join(files.runs, `${run.id}.json`), run);
      latest = run;
      for (const name of names().slice(0, -KEPT_RUNS)) rmSync(join(files.runs, name));
    },
    /** Changes the latest run. */
    change(changes: (run: Run) => Partial<Run>): void {
      if (latest) this.save({ ...latest, ...changes(latest) });
    },
    filed: () =>
      existsSync(files.filedIssues)
        ? parseStored(filedIssuesSchema, readFileSync(files.filedIssues, "utf8"), "The list of issues").issues
        : [],
    saveFiled: (issues: FiledIssue[]) => writeJson(files.filedIssues, { format: FORMAT, issues }),
  };
}
