import { rmSync } from "node:fs";
import { join } from "node:path";
import { journalFiles } from "../../journal/files.ts";
import { listRecords, loadRecord, openStateFile, type ReportDamage, saveRecord } from "../../lib/state-file.ts";
import { type FiledIssue, filedIssuesRecord, type Run, runRecord } from "../protocol.ts";

const KEPT_RUNS = 50;

export type RunStore = ReturnType<typeof openRunStore>;

/** One file for each audit and wave, and the list of the issues that audits filed. Only the latest run can be running. */
export function openRunStore(folder: string, report: ReportDamage) {
  const files = journalFiles(folder);
  const filed = openStateFile(filedIssuesRecord, files.filedIssues, { issues: [] }, report);
  let latest: Run | undefined;
  for (const path of listRecords(files.runs)) latest = loadRecord(runRecord, path, report);

  return {
    latest: () => latest,
    save(run: Run): void {
      saveRecord(runRecord, join(files.runs, `${run.id}.json`), run);
      latest = run;
      for (const path of listRecords(files.runs).slice(0, -KEPT_RUNS)) rmSync(path);
    },
    /** Changes the latest run. */
    change(changes: (run: Run) => Partial<Run>): void {
      if (latest) this.save({ ...latest, ...changes(latest) });
    },
    filed: () => filed.get().issues,
    saveFiled: (issues: FiledIssue[]) => filed.commit({ issues }),
  };
}
