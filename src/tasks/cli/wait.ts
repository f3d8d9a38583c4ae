import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { stateOf } from "../../box/cli/box-state.ts";
import { commandFor, type OpenBox, openBox } from "../../box/cli/open-box.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { listBoxes } from "../../engine/boxes.ts";
import { quoted } from "../../journal/describe.ts";
import { refuseWhileKilled } from "../../kill/control/permit.ts";
import { errorMessage, Failure, usageFailure } from "../../lib/failure.ts";
import { plainLine, quotedLine } from "../../lib/plain-text.ts";
import { describeState, nextStep } from "../describe.ts";
import { hasPassed, isFinished, type Task, taskCostUsd } from "../task.ts";
import { toRow } from "../task-list.ts";
import { taskId } from "./flags.ts";
import { describeHold } from "./hold.ts";
import { findTask, readTask, readTaskList } from "./read-tasks.ts";

const LOOK_EVERY_MS = 1000;
/** After a crash or a restart of the engine, a box looks stopped until the engine has started its warden. */
const WARDEN_BACK_WITHIN_MS = 20_000;
/** A box that was stopped from the first look has most likely been stopped for long. */
const STARTED_WITHIN_MS = 5000;
const ENGINE_BACK_WITHIN_MS = 300_000;

/** What one look found. A `trouble` ends the wait if it lasts for `withinMs`. */
type Reading = { task?: Task; progress: string; trouble?: { withinMs: number; failure: Failure } };

const isSettled = ({ state }: Task) => isFinished(state) || hasPassed(state);

function notRunning({ box }: OpenBox, id: string): Failure {
  const cause =
    box.state === "stopped" ? `The box "${box.name}" is stopped` : `The warden of "${box.name}" is not running`;
  return new Failure(`${cause}, so ${id} cannot finish.`, { next: `Run ${commandFor(box.name, "start")}.` });
}

async function describeProgress({ engine, box }: OpenBox, task: Task): Promise<string> {
  const row = toRow(task);
  const words = `Waiting for ${task.id}, which is ${describeState(row)}.`;
  if (task.state === "waiting")
    return `${words} It asks ${quotedLine(task.question ?? "", 300)}. ${nextStep(task, (line) => commandFor(box.name, line))}`;
  if (task.state !== "queued") return words;
  return `${words} ${describeHold(box, { ...(await readTaskList(engine, box.name)), tasks: [row] }) ?? ""}`.trim();
}

async function look(first: OpenBox, id: string): Promise<Reading> {
  const {
    engine,
    box: { name },
  } = first;
  const box = (await listBoxes(engine)).find((each) => each.name === name);
  if (!box || box.isBeingDestroyed) {
    const failure = new Failure(`The box "${name}" was destroyed before ${id} finished.`);
    return { progress: "", trouble: { withinMs: 0, failure } };
  }
  const opened = { ...first, box };
  const task = await findTask(engine, name, id);
  if (task && box.parts.warden === "running") return { task, progress: await describeProgress(opened, task) };

  const progress = "Waiting for the box's warden to come back.";
  // A command of the owner's, such as `apply`, is at work on the box.
  if (!["running", "stopped", "degraded"].includes(stateOf(opened, undefined))) return { task, progress };
  const failure = box.parts.warden === "running" ? new Failure(`The record of ${id} is gone.`) : notRunning(opened, id);
  const withinMs = first.box.state === "stopped" && box.state === "stopped" ? STARTED_WITHIN_MS : WARDEN_BACK_WITHIN_MS;
  return { task, progress, trouble: { withinMs, failure } };
}

function withoutEngine(error: unknown): Reading {
  const failure = new Failure("The container engine has stopped answering.", {
    output: errorMessage(error),
    next: "See `walledbox doctor`.",
  });
  return { progress: "Waiting for the container engine.", trouble: { withinMs: ENGINE_BACK_WITHIN_MS, failure } };
}

async function settled(opened: OpenBox, id: string): Promise<Task> {
  for (let last = { progress: "", sinceMs: 0 }; ; await sleep(LOOK_EVERY_MS)) {
    const { task, progress, trouble } = await look(opened, id).catch(withoutEngine);
    if (task && isSettled(task)) return task;
    refuseWhileKilled(opened.home);
    if (progress !== last.progress) {
      if (progress) note(plainLine(progress));
      last = { progress, sinceMs: performance.now() };
    }
    if (!trouble) last.sinceMs = performance.now();
    else if (performance.now() - last.sinceMs >= trouble.withinMs) throw trouble.failure;
  }
}

async function wait(id: string, options: BoxOptions): Promise<void> {
  const opened = await openBox(options);
  const { engine, box } = opened;
  const first = await readTask(engine, box.name, id);
  if (first.state === "scheduled")
    throw usageFailure(`${id} is a recurring task, which never finishes.`, "Wait for one of its copies.");
  const task = isSettled(first) ? first : await settled(opened, id);
  const passed = hasPassed(task.state);
  process.exitCode = passed ? 0 : 1;
  if (options.json) return sayJson({ ...task, costUsd: taskCostUsd(task), passed });
  say(`${id} ${passed ? "passed" : "did not pass"}. Its state is ${describeState(toRow(task))}.`);
  if (task.ending) say(quoted("  | ", task.ending.text));
}

export function defineWait(task: Command): void {
  task
    .command("wait")
    .description("wait for a task to end; exit with 0 if it passed, and with 1 if it did not")
    .argument("<id>", "the task, such as t3 or 3", taskId)
    .action(wait);
}
