import { type Command, InvalidArgumentError } from "commander";
import { openBox } from "../../box/cli/open-box.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson } from "../../cli/output.ts";
import { readLoopState } from "../../journal/cli/read-journal.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { parseSince } from "../../network/cli/select.ts";
import { REPORT_DAYS, type ReportedTask, reportTasks, usualSinceMs } from "../report.ts";
import { describeHold, holdReason } from "./hold.ts";
import { readTaskList } from "./read-tasks.ts";
import { reportLines } from "./report-lines.ts";

async function report(options: BoxOptions & { since?: number }): Promise<void> {
  const { engine, box } = await openBox(options);
  const { name } = box;
  const [list, loop] = await Promise.all([readTaskList(engine, name), readLoopState(engine, name)]);
  const sinceMs = options.since ?? usualSinceMs(Date.now());
  const reported = reportTasks(list, sinceMs);
  const otherQuestions = loop.questions.length + reported.otherQuestions;

  if (options.json) {
    const { groups, costUsd, olderCount } = reported;
    const heldBecause = holdReason(box, list) ?? null;
    const toJson = (task: ReportedTask) => ({
      ...task,
      next: task.next.map((command) => `walledbox ${command} --box ${shellWord(name)}`),
    });
    const lists = Object.fromEntries(Object.entries(groups).map(([group, tasks]) => [group, tasks.map(toJson)]));
    const since = new Date(sinceMs).toISOString();
    return sayJson({ name, since, ...lists, costUsd, olderCount, heldBecause, otherQuestions });
  }
  const halt = describeHold(box, list);
  say(reportLines(reported, { box: name, sinceMs, otherQuestions, halt }).join("\n"));
}

function instant(text: string): number {
  const sinceMs = parseSince(text, Date.now());
  // An age can reach back further than a date can.
  if (sinceMs !== undefined) return Math.max(sinceMs, 0);
  throw new InvalidArgumentError("Give an age such as 12h or 7d, or a date as YYYY-MM-DD.");
}

export function define(command: Command): void {
  const help = `how far back to show finished tasks: an age such as 12h, or a date (default: ${REPORT_DAYS}d)`;
  command.option("--since <when>", help, instant).action(report);
}
