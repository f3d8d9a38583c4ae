import { commandFor } from "../../box/cli/open-box.ts";
import type { Engine } from "../../engine/client.ts";
import { quotedLine } from "../../lib/plain-text.ts";
import { dollars } from "../../providers/dollars.ts";
import { reportTasks, summarizeTasks, type TaskReport, usualSinceMs } from "../report.ts";
import { readTaskList } from "./read-tasks.ts";

const MAX_NAMED = 3;

export async function readReport(engine: Engine, box: string): Promise<TaskReport> {
  return reportTasks(await readTaskList(engine, box), usualSinceMs(Date.now()));
}

/** The rows that `status` begins with. A box with no queue has none. */
export function taskRows(box: string, report: TaskReport): string[][] {
  const summary = summarizeTasks(report);
  if (!summary) return [];
  const { questions, reviews, failed } = report.groups;
  const named = [...questions, ...reviews, ...failed.toReversed()].slice(0, MAX_NAMED);
  return [
    ["Tasks", `${summary}; ${dollars(report.costUsd)}; see ${commandFor(box, "report")}`],
    ...named.map(({ id, title, detail }) => ["", `${id} ${quotedLine(title, 40)} ${detail}`]),
  ];
}
