// What an undo or a restore means for the tasks, as lines that are safe to print.
import { commandFor } from "../../box/cli/open-box.ts";
import { counted, plainLine, quotedLine, someNames } from "../../lib/plain-text.ts";
import { isActive, isFinished, type Task } from "../../tasks/task.ts";
import type { TaskList } from "../../tasks/task-list.ts";
import { isUndone } from "../../tasks/undone.ts";
import type { UndoPlan } from "../protocol.ts";
import type { TaskUndoPlan } from "../task-work.ts";
import { commitLines, statLines } from "./describe-changes.ts";
import { MAX_SHOWN, under } from "./describe-plan.ts";

/** For an undo of the whole repository. */
export function describeTasksInPlan(box: string, { refs }: Pick<UndoPlan, "refs">, { tasks }: TaskList): string[] {
  const moved = new Set(refs.map(({ ref }) => ref));
  const touched = tasks.filter(({ branch }) => branch && moved.has(`refs/heads/${branch}`));
  const inReview = touched.filter(({ state }) => state === "review").map(({ id }) => id);
  const last = touched.findLast((row) => !isUndone(row));
  if (touched.length === 0) return [];
  return [
    `It moves the branches of ${counted(touched.length, "task")}: ${someNames(touched.map(({ id }) => id))}.`,
    ...(inReview.length > 0 ? [`Those in review are cancelled if their work goes: ${someNames(inReview)}.`] : []),
    ...(last ? [`To take away the work of one task alone, name it, as in ${commandFor(box, `undo ${last.id}`)}.`] : []),
  ];
}

/** The tasks that became undone, or are undone no longer. */
export function listRewound(before: TaskList, after: TaskList) {
  const was = new Map(before.tasks.map((row) => [row.id, isUndone(row)]));
  return after.tasks.filter((row) => was.get(row.id) === !isUndone(row)).map(({ id, state }) => ({ id, state }));
}

export function describeRewound(box: string, tasks: ReturnType<typeof listRewound>): string[] {
  const gone = tasks.filter(({ state }) => state === "cancelled").map(({ id }) => id);
  const back = tasks.filter(({ state }) => state !== "cancelled").map(({ id, state }) => `${id} (${state})`);
  const retry = commandFor(box, `task retry ${gone[0]}`);
  return [
    ...(gone.length > 0 ? [`Cancelled, since their work is gone: ${someNames(gone)}. ${retry} starts one again.`] : []),
    ...(back.length > 0 ? [`Back with their work: ${someNames(back)}.`] : []),
  ];
}

/** Where else a task's work is. `checkouts` are those of the owner's that have some of its commits. */
export type Elsewhere = { list: TaskList; isPushed: boolean; checkouts: string[] };

export function describeElsewhere(task: Task, plan: TaskUndoPlan | null, elsewhere: Elsewhere): string[] {
  const { list, isPushed, checkouts } = elsewhere;
  const alsoOn = new Set(plan?.alsoOn);
  const builtOn = list.tasks.filter(({ branch }) => branch && alsoOn.delete(branch)).map(({ id }) => id);
  const waiting = list.tasks
    .filter(({ after, baseCommit, state }) => after === task.id && !baseCommit && !isFinished(state))
    .map(({ id }) => id);
  const sharing = list.tasks
    .filter(
      (row) => plan?.saved && row.id !== task.id && row.branch === task.branch && row.baseCommit && !isUndone(row),
    )
    .map(({ id }) => id);
  const { pullRequest } = task;
  return [
    sharing.length > 0 && `These tasks worked on the same branch, and their commits may go too: ${someNames(sharing)}.`,
    builtOn.length > 0 && `These tasks build on it, and keep its commits: ${someNames(builtOn)}.`,
    waiting.length > 0 && `These tasks wait for it, and fail until it is retried: ${someNames(waiting)}.`,
    alsoOn.size > 0 && `These branches in the box have its commits, and keep them: ${someNames([...alsoOn])}.`,
    task.state === "accepted" && "It was accepted. If it has been merged, that merge stays.",
    (pullRequest || isPushed) &&
      `It was pushed to GitHub${pullRequest ? `, as ${pullRequest.url}` : ""}. The commits there stay.`,
    ...checkouts.map((folder) => `A branch in ${folder} has its commits, and keeps them.`),
  ].flatMap((line) => (line ? plainLine(line) : []));
}

export function describeTaskPlan(task: Task, plan: TaskUndoPlan | null): string[] {
  const { id, title, branch, baseCommit = "", state } = task;
  const ended = isActive(state) ? "Its session is ended, and it is cancelled." : "It is cancelled.";
  const lead = [`This takes away the work of ${id}, ${quotedLine(title, 60)}. ${ended}`];
  if (!plan?.saved) return [...lead, "It has changed nothing so far."];
  return [
    ...lead,
    ...under(`It takes away ${counted(plan.commits.count, "commit")}:`, commitLines(plan.commits, MAX_SHOWN)),
    ...under(
      "It reverses these changes to the files:",
      statLines(plan, MAX_SHOWN).map((line) => ` ${line}`),
    ),
    ...(plan.tip && plan.tip !== baseCommit
      ? [plainLine(`The branch ${branch} goes back from ${plan.tip.slice(0, 7)} to ${baseCommit.slice(0, 7)}.`)]
      : []),
  ];
}
