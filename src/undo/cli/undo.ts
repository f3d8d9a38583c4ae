import type { Command } from "commander";
import { askRecovery, askRecoveryLocked, hasWarden } from "../../backups/cli/ask-recovery.ts";
import { runLongCommand } from "../../box/cli/box-lock.ts";
import { commandFor, type OpenBox, openBox } from "../../box/cli/open-box.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import { requireAgreement } from "../../cli/ask.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { readLoopState } from "../../journal/cli/read-journal.ts";
import { Failure } from "../../lib/failure.ts";
import { plainLine } from "../../lib/plain-text.ts";
import { findIdleReason, type LoopState } from "../../sessions/loop-state.ts";
import { LOOP } from "../../sessions/protocol.ts";
import { isTaskId, readTask, readTaskList } from "../../tasks/cli/read-tasks.ts";
import type { Task } from "../../tasks/task.ts";
import { isUndone } from "../../tasks/undone.ts";
import { describeSubject, type Subject } from "../checkpoint-id.ts";
import { type UndoPlan, undoneSchema, undoPlanSchema } from "../protocol.ts";
import { taskOfUndoId } from "../task-work.ts";
import { describePlan } from "./describe-plan.ts";
import { describeRewound, describeTasksInPlan, listRewound } from "./describe-tasks.ts";
import { findSubject, noSuchSession, othersSince, readSessions, subjectOfRun } from "./find-session.ts";
import { explainOtherVersion } from "./other-version.ts";
import { bringBackTask, undoTask } from "./undo-task.ts";

type Options = BoxOptions & { yes?: boolean };

const LEFT_ALONE = "Ignored files, the rest of the box and whatever was pushed are left alone.";

const wouldCarryOn = (loop: LoopState) => findIdleReason(loop) === undefined;

/** Resolves to whether the agent was at work, and so may have changed things since the plan was made. */
async function stopAgent(opened: OpenBox): Promise<boolean> {
  const { engine, box } = opened;
  if (!(await hasWarden(opened))) return false;
  const loop = await readLoopState(engine, box.name);
  if (!loop.running && !wouldCarryOn(loop)) return false;
  const isOnlyOnce = loop.running?.kind === "once" && !wouldCarryOn(loop);
  await callWarden(engine, box.name, LOOP, isOnlyOnce ? { type: "interrupt" } : { type: "pause", afterSession: false });
  return true;
}

function carryOut(opened: OpenBox, subject: Subject, plan: UndoPlan, task: string | undefined) {
  const left = "The repository may be partly put back. Nothing is lost, since it is saved before it is changed.";
  const command = { ...opened, box: opened.box.name, left, again: ["undo", task ?? subject.id, "--yes"] };
  return runLongCommand(command, async () => {
    const { damage, lastUndo } = (await stopAgent(opened))
      ? undoPlanSchema.parse(await askRecoveryLocked(opened, { type: "plan-undo", subject }, () => {}))
      : plan;
    const unfinished = lastUndo?.isFinished === false ? lastUndo.id : undefined;
    const request = { type: "undo", subject, isDamaged: damage !== null, unfinished, task } as const;
    return undoneSchema.parse(await askRecoveryLocked(opened, request));
  });
}

/** `task` is the task of `run` that the owner named, if any. */
async function undoSince(opened: OpenBox, subject: Subject, options: Options, task?: string): Promise<void> {
  const { engine, box } = opened;
  const { name } = box;
  const plan = await askRecovery(opened, { type: "plan-undo", subject }).then(undoPlanSchema.parse, (error) =>
    explainOtherVersion(opened, error),
  );
  const howToUndo = (id: string) => `To undo this, run ${commandFor(name, `undo ${id}`)}.`;
  const [all, loop, before] = await Promise.all([
    readSessions(opened),
    readLoopState(engine, name),
    readTaskList(engine, name),
  ]);
  // A task that has changed nothing is still ended.
  if (!plan.isNeeded && !before.tasks.some((row) => row.id === task && !isUndone(row))) {
    const last = plan.lastUndo?.id ?? null;
    const result = { name, session: subject.id, changed: false, undo: last, isPaused: loop.isPaused };
    if (options.json) return sayJson({ ...result, sessions: [], commits: [], notes: plan.notes });
    say(`The repository is already as it was before ${describeSubject(subject.id)}. Nothing was changed.`);
    for (const text of plan.notes) say(plainLine(text));
    return last ? say(`To reverse the last undo, run ${commandFor(name, `undo ${last}`)}.`) : undefined;
  }

  const sessions = all.filter(({ id, startedAt }) => id === subject.id || startedAt >= plan.at);
  const running = box.parts.warden === "running" ? loop.running : undefined;
  process.stderr.write(`${describePlan(subject, plan, sessions).join("\n")}\n`);
  for (const line of describeTasksInPlan(name, plan, before)) note(line);
  if (task) note(`The task ${task} is cancelled.`);
  if (running?.kind === "task") note("The sessions of the queue's tasks are still running, and are ended first.");
  else if (running) note(`The session ${running.id} is still running, and is ended first.`);
  if (wouldCarryOn(loop)) note("The agent is paused, so that it does not carry straight on with its task.");
  await requireAgreement("Undo all this? The present state is saved first.", options.yes, "Nothing was undone.");

  const { undo: id, notes } = await carryOut(opened, subject, plan, task);
  const [{ isPaused }, after] = await Promise.all([readLoopState(engine, name), readTaskList(engine, name)]);
  const tasks = listRewound(before, after);
  if (options.json) {
    const taken = { sessions: sessions.map((session) => session.id), commits: plan.commits.newest, tasks };
    return sayJson({ name, session: subject.id, changed: true, undo: id, isPaused, ...taken, notes });
  }
  say(`The repository is as it was before ${describeSubject(subject.id)}. ${LEFT_ALONE}`);
  for (const text of notes) say(plainLine(text));
  for (const line of describeRewound(name, tasks)) say(line);
  say(howToUndo(id));
  if (isPaused)
    say(
      `The agent is paused. ${commandFor(name, "resume")} lets it go on${loop.queue || task ? "" : " with its task"}.`,
    );
  if (!(await hasWarden(opened))) say(`The box is stopped. Start it with ${commandFor(name, "start")}.`);
}

async function undoRun(opened: OpenBox, task: Task, subject: Subject, options: Options): Promise<void> {
  const [other] = othersSince(task, await readSessions(opened));
  if (!other) return undoSince(opened, { id: subject.id }, options, task.id);
  throw new Failure(
    `${task.id} has no branch of its own, and other work has been done since it began, as in the session ${other.id}. It cannot be undone alone.`,
    { next: `To take away all of that too, run ${commandFor(opened.box.name, `undo ${subject.id}`)}.` },
  );
}

async function undo(typed: string, options: Options): Promise<void> {
  const opened = await openBox(options);
  const { engine, box } = opened;
  const id = taskOfUndoId(typed) ?? typed;
  if (isTaskId(id)) {
    const task = await readTask(engine, box.name, id);
    if (id !== typed) return bringBackTask(opened, task, typed, options);
    const subject = subjectOfRun(task);
    return subject ? undoRun(opened, task, subject, options) : undoTask(opened, task, options);
  }
  const subject = findSubject(await readSessions(opened), typed);
  if (!subject) throw noSuchSession(box.name, typed);
  return undoSince(opened, subject, options);
}

export function define(command: Command): void {
  command
    .argument("[task|session]", "a task such as t3, a session's id, or the id that an earlier undo printed", "last")
    .option("-y, --yes", "do not ask for confirmation")
    .action(undo);
}
