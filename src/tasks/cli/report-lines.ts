import { commandFor } from "../../box/cli/open-box.ts";
import { counted, plainLine, quotedLine, shortTime } from "../../lib/plain-text.ts";
import { dollars } from "../../providers/dollars.ts";
import type { ReportedTask, TaskReport } from "../report.ts";

/** Of the queued tasks, which can be thousands and need nothing from the owner. */
const MAX_QUEUED = 10;

export type Setting = {
  box: string;
  sinceMs: number;
  /** The questions in the inbox, for which no task is waiting. */
  otherQuestions: number;
  /** Why no task is being worked on, if something keeps them all back. */
  halt: string | undefined;
};

const describeNext = (box: string, { next }: ReportedTask) =>
  next.map((command) => commandFor(box, command)).join(", then ");

export function reportLines({ groups, costUsd, olderCount, olderFailedCount }: TaskReport, setting: Setting): string[] {
  const { box, sinceMs, otherQuestions, halt } = setting;
  const { questions, reviews, failed, finished, running, queued, scheduled } = groups;
  const count = Object.values(groups).flat().length;
  const width = Math.max(0, ...Object.values(groups).flatMap((tasks) => tasks.map(({ id }) => id.length)));
  const linesOf = (task: ReportedTask) => [
    `  ${task.id.padEnd(width)}  ${quotedLine(task.title, 70)}  ${dollars(task.costUsd)}`,
    ...[plainLine(task.detail), `Next: ${describeNext(box, task)}`].map((line) => `${" ".repeat(width + 4)}${line}`),
  ];
  const section = (heading: string, tasks: ReportedTask[], most = tasks.length) => [
    ...(tasks.length > 0 ? [`${heading} (${tasks.length})`] : []),
    ...tasks.slice(0, most).flatMap(linesOf),
    ...(tasks.length > most ? [`  and ${tasks.length - most} more; see ${commandFor(box, "task list")}`] : []),
  ];
  const since = `since ${shortTime(sinceMs)} UTC`;
  const none =
    olderCount > 0
      ? `No task is unfinished, and none has finished ${since}.`
      : `This box has no tasks. Add one with ${commandFor(box, "task add TEXT")}.`;
  const ofWhich = olderFailedCount > 0 ? `, of which ${olderFailedCount} failed` : "";
  const older = `Left out: ${counted(olderCount, "task")} that finished before ${shortTime(sinceMs)} UTC${ofWhich}. --since goes further back.`;
  const blocks = [
    section("Waiting for you", [...questions, ...reviews]),
    otherQuestions > 0
      ? [`The inbox has ${counted(otherQuestions, "open question")}. See ${commandFor(box, "inbox")}.`]
      : [],
    section("Failed", failed),
    section("Finished", finished),
    section("Running", running),
    section("Queued", queued, MAX_QUEUED),
    section("Recurring", scheduled),
    halt ? [halt] : [],
    [count > 0 ? `Total: ${dollars(costUsd)} for ${counted(count, "task")}.` : none, ...(olderCount ? [older] : [])],
  ];
  return blocks.filter((lines) => lines.length > 0).flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}
