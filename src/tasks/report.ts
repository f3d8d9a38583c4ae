// What the owner is told of the tasks. `report`, `status`, `list` and the dashboard all show this one value.

import { counted, quotedLine, shortTime } from "../lib/plain-text.ts";
import { VERDICTS } from "./describe.ts";
import { isActive, isFinished, sumCosts } from "./task.ts";
import type { TaskList, TaskRow } from "./task-list.ts";

/** How far back finished tasks are shown, unless the owner says. */
export const REPORT_DAYS = 7;
export const usualSinceMs = (nowMs: number) => nowMs - REPORT_DAYS * 86_400_000;

/** `detail` says how it stands, and `next` has the commands to run for it, in order and without "walledbox". */
export type ReportedTask = TaskRow & { detail: string; next: string[] };
export type TaskReport = ReturnType<typeof reportTasks>;

const CHECKS = { passed: "check passed", failed: "check failed", "not-checked": "not checked" };
const quoted = (text: string) => quotedLine(text, 300);

function describeResult({ checkResult, criticVerdict, pullRequest, undelivered }: TaskRow): string {
  const delivery = [pullRequest?.url, undelivered && `not delivered to GitHub: ${quoted(undelivered)}`];
  return [CHECKS[checkResult ?? "not-checked"], criticVerdict && VERDICTS[criticVerdict], ...delivery]
    .filter(Boolean)
    .join("; ");
}

function describeRow(row: TaskRow): string {
  switch (row.state) {
    case "waiting":
      return `asks ${quoted(row.question ?? "")}`;
    case "review":
      return `in review; ${describeResult(row)}`;
    case "accepted":
      return `accepted; ${describeResult(row)}`;
    case "failed":
    case "rejected":
    case "cancelled":
      return row.ending?.text ? `${row.state}: ${row.ending.text.replace(/\s+/g, " ")}` : row.state;
    case "running":
      return `running; ${counted(row.sessionCount, "session")} so far`;
    case "verifying":
      return "being checked";
    case "queued":
      if (row.heldBecause) return `queued; ${row.heldBecause}`;
      return row.after ? `queued, after ${row.after}` : "queued";
    case "scheduled":
      return row.nextAt ? `recurring; next at ${shortTime(row.nextAt)} UTC` : "recurring";
  }
}

function nextCommands({ id, state, ending, after, branch, comparison }: TaskRow): string[] {
  const [show, retry] = [`task show ${id}`, `task retry ${id}`];
  if (state === "waiting") return [`task answer ${id} "ANSWER"`];
  if (state === "review") return [comparison ? `task compare ${id}` : `diff ${id}`, `task accept ${id}`];
  if (state === "accepted") return [branch ? `pull ${id}` : "pull"];
  if (isActive(state)) return [`logs ${id} -f`];
  if (!isFinished(state)) return [show];
  if (ending?.reason === "dependency" && after) return [`task show ${after}`, retry];
  return state === "failed" ? [show, retry] : [retry];
}

const countOtherQuestions = ({ openQuestions = [], state }: TaskRow) =>
  Math.max(openQuestions.length - Number(state === "waiting"), 0);

/** Only finished tasks are left out for their age. */
export function reportTasks({ tasks }: TaskList, sinceMs: number) {
  const shown = tasks
    .filter(({ state, since }) => !isFinished(state) || Date.parse(since) >= sinceMs)
    .map((row): ReportedTask => ({ ...row, detail: describeRow(row), next: nextCommands(row) }));
  const inState = (...states: TaskRow["state"][]) => shown.filter(({ state }) => states.includes(state));
  const byTime = (rows: ReportedTask[]) => rows.sort((a, b) => a.since.localeCompare(b.since));
  return {
    groups: {
      questions: byTime(inState("waiting")),
      reviews: byTime(inState("review")),
      failed: byTime(inState("failed")),
      finished: byTime(inState("accepted", "rejected", "cancelled")),
      running: inState("running", "verifying"),
      queued: inState("queued"),
      scheduled: inState("scheduled"),
    },
    /** Those that a task asked without waiting for the answer. */
    otherQuestions: tasks.reduce((sum, row) => sum + countOtherQuestions(row), 0),
    costUsd: sumCosts(shown),
    olderCount: tasks.length - shown.length,
    olderFailedCount: tasks.filter(({ state }) => state === "failed").length - inState("failed").length,
    /** False in a box that has only ever had `run`. */
    hasQueue: tasks.some(({ source }) => source.type !== "run"),
  };
}

/** For `--json`. */
export function countTasks({ groups, costUsd }: TaskReport) {
  const counts = Object.fromEntries(Object.entries(groups).map(([name, rows]) => [name, rows.length]));
  return { ...counts, costUsd };
}

/** In a few words, with what waits for the owner first. It is empty if there is nothing to say of a queue. */
export function summarizeTasks({ groups, hasQueue }: TaskReport): string {
  if (!hasQueue) return "";
  const { questions, reviews, failed, finished, running, queued, scheduled } = groups;
  const parts = [
    [questions, questions.length === 1 ? "question" : "questions"],
    [reviews, "to review"],
    [failed, "failed"],
    [finished, "finished"],
    [running, "running"],
    [queued, "queued"],
    [scheduled, "recurring"],
  ] as const;
  return parts.flatMap(([rows, words]) => (rows.length > 0 ? `${rows.length} ${words}` : [])).join(", ");
}
