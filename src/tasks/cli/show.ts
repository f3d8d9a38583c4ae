import type { Command } from "commander";
import { commandFor, openBox } from "../../box/cli/open-box.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson } from "../../cli/output.ts";
import { quoted } from "../../journal/describe.ts";
import { counted, plainLine, tableLines } from "../../lib/plain-text.ts";
import { dollars } from "../../providers/dollars.ts";
import { otherAttempts } from "../comparison.ts";
import { localTime } from "../deadline.ts";
import {
  CHECK_SOURCES,
  describeAgent,
  describeCritique,
  describeLimits,
  describeRepeat,
  describeSource,
  describeState,
  nextStep,
} from "../describe.ts";
import { MESSAGE_NAMES } from "../message-names.ts";
import { hasPassed, type Task, taskCostUsd } from "../task.ts";
import { type TaskRow, toRow } from "../task-list.ts";
import { taskId } from "./flags.ts";
import { describeHold } from "./hold.ts";
import { readTask, readTaskList } from "./read-tasks.ts";

const block = (heading: string, text: string | undefined) => text && `${plainLine(heading)}:\n${quoted("  | ", text)}`;

export function describeCheck({ check, verification, state, source }: Task): string {
  if (source.type === "run" || verification?.result === "not-checked" || (hasPassed(state) && !verification))
    return "not checked";
  if (!verification) {
    if (check === undefined) return "box.toml's, or else a guess; not run yet";
    return check === "" ? "none, so it will not be checked" : `${check} (${CHECK_SOURCES.task}); not run yet`;
  }
  const { result, commit, command, commandFrom, exitCode } = verification;
  const what = command ? `: ${command}${commandFrom ? ` (${CHECK_SOURCES[commandFrom]})` : ""}` : "";
  const changed = check && command && check !== command ? `; next time: ${check}` : "";
  return `${result}${exitCode ? ` with exit ${exitCode}` : ""}${commit ? ` on ${commit.slice(0, 7)}` : ""}${what}${changed}`;
}

function facts(task: Task, listed: TaskRow[]): string[] {
  const { branch, base, after, baseCommit, repeat, sessions, usedBefore } = task;
  const start = [after ?? base, baseCommit?.slice(0, 7)].filter(Boolean).join(" at ");
  const before = usedBefore.sessions > 0 ? `, of which ${dollars(usedBefore.costUsd)} before it was retried` : "";
  const rows = {
    State: `${describeState(toRow(task))}, since ${localTime(task.since)}`,
    From: describeSource(task.source),
    Repeats: repeat && describeRepeat(repeat),
    Branch: branch && `${branch}${start ? `, from ${start}` : ""}`,
    Base: !branch && base,
    Agent: task.agent,
    Provider: task.provider,
    Model: task.model,
    Limits: describeLimits(task.limits) || "none",
    Check: describeCheck(task),
    Critic: describeCritique(task),
    "Other attempts": otherAttempts(task, listed)
      .map((row) => `${row.id} (${describeAgent(row)})`)
      .join(", "),
    Cost: !repeat && `${dollars(taskCostUsd(task))} in ${counted(sessions.length, "session")}${before}`,
    "Pull request": task.pullRequest?.url,
  };
  return tableLines(Object.entries(rows).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}

function sessionTable({ sessions }: Task): string | undefined {
  if (sessions.length === 0) return undefined;
  const rows = sessions.map(({ id, outcome = "running", costUsd, commits, isCritic }) => [
    ...["", id, outcome, dollars(costUsd)],
    isCritic ? "the critic" : commits === undefined ? "" : counted(commits, "commit"),
  ]);
  return ["Sessions:", ...tableLines(rows)].join("\n");
}

export function describeTask(task: Task, rows: TaskRow[] = []): string {
  const parts = [
    [plainLine(`${task.id}: ${task.title}`), ...facts(task, rows)].join("\n"),
    block("Text", task.text),
    sessionTable(task),
    ...task.messages.map(({ type, time, text }) => block(`${MESSAGE_NAMES[type]}, ${localTime(time)}`, text)),
    block("The agent's summary", task.claim),
    block("The check's output", task.verification?.output.trim()),
    block("The critic's review", task.verification?.review),
    block("The critic's verdict", task.verification?.critique?.text),
    block("Why its latest commit has no pull request", task.undelivered),
    block("Why it ended", task.ending?.text),
    block("It waits for an answer to", task.question),
  ];
  return parts.filter(Boolean).join("\n\n");
}

async function show(id: string, options: BoxOptions): Promise<void> {
  const { engine, box } = await openBox(options);
  const task = await readTask(engine, box.name, id);
  const next = nextStep(task, (words) => commandFor(box.name, words));
  const list = await readTaskList(engine, box.name);
  const { heldBecause } = list.tasks.find((row) => row.id === id) ?? {};
  if (options.json) return sayJson({ ...task, costUsd: taskCostUsd(task), heldBecause, next: next ?? null });
  say(describeTask(task, list.tasks));
  const ownHold = heldBecause && plainLine(`It waits, because ${heldBecause}. See ${commandFor(box.name, "status")}.`);
  const hold = describeHold(box, { ...list, tasks: [toRow(task)] }) ?? ownHold;
  if (hold ?? next) say(`\n${hold ?? `Next: ${next}`}`);
}

export function defineShow(task: Command): void {
  task
    .command("show")
    .description("show a task's text, limits, check, sessions, costs and messages")
    .argument("<id>", "the task, such as t3 or 3", taskId)
    .action(show);
}
