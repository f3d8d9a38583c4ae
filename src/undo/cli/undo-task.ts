// `undo` of one task of the queue, and of that undo.
import { askRecovery, askRecoveryLocked, hasWarden } from "../../backups/cli/ask-recovery.ts";
import { runLongCommand } from "../../box/cli/box-lock.ts";
import { commandFor, type OpenBox } from "../../box/cli/open-box.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import { requireAgreement } from "../../cli/ask.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import { quotedLine } from "../../lib/plain-text.ts";
import { readDeliveries } from "../../status/cli/last-day.ts";
import { readTask, readTaskList } from "../../tasks/cli/read-tasks.ts";
import { isFinished, type Task } from "../../tasks/task.ts";
import { isUndone } from "../../tasks/undone.ts";
import { END_TASK_FOR_UNDO } from "../protocol.ts";
import { type TaskUndoPlan, taskUndoId, taskUndoPlanSchema } from "../task-work.ts";
import { describeElsewhere, describeTaskPlan, type Elsewhere } from "./describe-tasks.ts";
import { explainOtherVersion } from "./other-version.ts";
import { readCheckouts } from "./owner-has.ts";

const parsePlan = (value: unknown) => taskUndoPlanSchema.nullable().parse(value);
const undoIdOf = (task: Task) =>
  isUndone(task) && task.undone?.commit ? taskUndoId(task.id, task.undone.commit) : null;

async function findElsewhere({ engine, box }: OpenBox, task: Task, plan: TaskUndoPlan | null): Promise<Elsewhere> {
  const own = new Set(plan?.commits.newest.map(({ id }) => id));
  const [list, deliveries, checkouts] = await Promise.all([
    readTaskList(engine, box.name),
    readDeliveries(engine, box.name),
    own.size > 0 ? readCheckouts(process.cwd(), box.source) : [],
  ]);
  const pushed = deliveries.flatMap((event) => (event.type === "push" ? event.refs : []));
  return {
    list,
    isPushed: pushed.some(({ ref, outcome }) => outcome === "done" && ref === `refs/heads/${task.branch}`),
    checkouts: checkouts.filter(({ commits }) => commits.some((id) => own.has(id))).map(({ folder }) => folder),
  };
}

function carryOut(opened: OpenBox, id: string): Promise<TaskUndoPlan | null> {
  const { engine, box } = opened;
  const left = `${id} may be cancelled, with its branch not yet put back. Nothing is lost.`;
  return runLongCommand({ ...opened, box: box.name, left, again: ["undo", id, "--yes"] }, async () => {
    if (await hasWarden(opened)) await callWarden(engine, box.name, END_TASK_FOR_UNDO, { task: id });
    return parsePlan(await askRecoveryLocked(opened, { type: "undo-task", task: id }));
  });
}

export async function undoTask(opened: OpenBox, task: Task, options: BoxOptions): Promise<void> {
  const { name } = opened.box;
  const { id } = task;
  if (task.repeat) {
    const next = `Undo one of the tasks that it queued, or end it with ${commandFor(name, `task cancel ${id}`)}.`;
    throw usageFailure(`${id} is a recurring task, which does no work itself.`, next);
  }
  const plan = await askRecovery(opened, { type: "plan-undo-task", task: id }).then(parsePlan, (error) =>
    error instanceof Failure && error.next ? Promise.reject(error) : explainOtherVersion(opened, error),
  );
  const result = { name, session: null, task: id };
  const howToUndo = (undo: string) => `To have the work back, run ${commandFor(name, `undo ${undo}`)}.`;
  if (!plan?.saved && isFinished(task.state)) {
    const undo = undoIdOf(task);
    if (options.json) return sayJson({ ...result, changed: false, undo, commits: [], notes: [] });
    say(`${id} has no work in the box. Nothing was changed.`);
    return undo && plan?.tip ? say(howToUndo(undo)) : undefined;
  }

  const notes = describeElsewhere(task, plan, await findElsewhere(opened, task, plan));
  process.stderr.write(`${[...describeTaskPlan(task, plan), ...notes].join("\n")}\n`);
  await requireAgreement(`Undo ${id}? Its work is saved first.`, options.yes, "Nothing was undone.");

  const done = await carryOut(opened, id);
  const undo = done?.saved ? taskUndoId(id, done.saved) : null;
  if (options.json) return sayJson({ ...result, changed: true, undo, commits: done?.commits.newest ?? [], notes });
  say(`${id} is undone. Other tasks and /workspace are left alone.`);
  if (undo) say(howToUndo(undo));
  say(`To have the agent try again, run ${commandFor(name, `task retry ${id}`)}.`);
}

export async function bringBackTask(opened: OpenBox, task: Task, typed: string, options: BoxOptions): Promise<void> {
  const { engine, box } = opened;
  const { id } = task;
  if (undoIdOf(task) !== typed) {
    const cause = `${id} does not stand as ${typed} left it, so nothing was changed.`;
    const pull = commandFor(box.name, `pull ${id}`);
    throw new Failure(cause, { next: `${pull} fetches its branch, and its earlier work under names with a date.` });
  }
  note(`This gives ${id}, ${quotedLine(task.title, 60)}, its work and its earlier state back.`);
  await requireAgreement(`Bring ${id} back?`, options.yes, "Nothing was changed.");
  const left = "The work may not be back yet.";
  await runLongCommand({ ...opened, box: box.name, left, again: ["undo", typed, "--yes"] }, () =>
    askRecoveryLocked(opened, { type: "bring-back-task", task: id }),
  );
  const { state } = await readTask(engine, box.name, id);
  if (options.json) return sayJson({ name: box.name, session: null, task: id, changed: true, undo: id, state });
  say(`The work of ${id} is back on its branch, and its state is "${state}".`);
}
