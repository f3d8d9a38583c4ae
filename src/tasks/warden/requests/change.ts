import { setImmediate as letOthersRun } from "node:timers/promises";
import { usageFailure } from "../../../lib/failure.ts";
import type { Warden } from "../../../warden/context.ts";
import { attemptsWith } from "../../comparison.ts";
import { withLimits } from "../../limit-changes.ts";
import { positionsAfterMove, predecessorsIn } from "../../order.ts";
import type { Changed, ChangeRequest } from "../../protocol.ts";
import { refuseBadPredecessor, refuseTakenBranch } from "../../rules.ts";
import { isFinished, type Task } from "../../task.ts";
import { type TaskRow, toRow } from "../../task-list.ts";
import type { Queue } from "../queue.ts";
import { checkRefs } from "./check-refs.ts";
import { changedByOwner, type OwnerChange, warningsAbout } from "./owner-changes.ts";

function move(queue: Queue, { id, place }: Extract<ChangeRequest, { type: "move" }>): Changed {
  const { state, source, after } = queue.get(id);
  if (isFinished(state) || source.type === "run") {
    const why = source.type === "run" ? "it was given with `walledbox run`" : `its state is "${state}"`;
    throw usageFailure(`${id} has no place in the queue, because ${why}.`);
  }
  for (const [moved, position] of positionsAfterMove(queue.rows(), id, place))
    queue.change(moved, (task) => ({ ...task, position }));
  const row = toRow(queue.get(id));
  const isAhead = queue
    .rows()
    .some((other) => other.id === after && other.state === "queued" && other.position > row.position);
  return { tasks: [row], warnings: isAhead ? [`${id} still waits for ${after}.`] : [], isSaved: queue.isSaved() };
}

/** `rows` is the queue as it will be after the request. */
function refuseConflicts(queue: Queue, before: Task, task: Task, rows: TaskRow[]): void {
  const isRetried = isFinished(before.state) && !isFinished(task.state);
  if (isRetried || task.branch !== before.branch) refuseTakenBranch(task, rows);
  if (task.after && (task.after !== before.after || (isRetried && !task.baseCommit))) {
    const other = rows.find(({ id }) => id === task.after) ?? toRow(queue.get(task.after));
    refuseBadPredecessor(task.id, other, rows);
  }
}

/** Tries the request on every task, and changes nothing. */
function dryRun(queue: Queue, ids: string[], request: OwnerChange) {
  const now = new Date();
  const changes = ids
    .map((id) => queue.get(id))
    .map((before) => ({ before, task: changedByOwner(before, request, now) }));
  const named = new Set(ids);
  const others = queue.rows().filter(({ id }) => !named.has(id));
  const rows = [...others, ...changes.map(({ task }) => toRow(task))];
  for (const { before, task } of changes) refuseConflicts(queue, before, task, rows);
  const chosen =
    request.type === "accept" ? changes.map(({ before }) => before).filter(({ state }) => state === "review") : [];
  const [one, other] = chosen.map((task) => attemptsWith(task, chosen)).find(({ length }) => length > 1) ?? [];
  if (one && other)
    throw usageFailure(`${one.id} and ${other.id} are attempts at the same task.`, "Accept one, which ends the other.");
  if (request.type === "retry") queue.refuseOverLimit(changes.filter(({ task }) => task.source.type !== "run").length);
  return {
    changes,
    warnings: changes.flatMap(({ before, task }) => warningsAbout(request, before, task, others, now)),
  };
}

/** The runner acts on each change at once, and fails a task whose predecessor has ended. */
function inSafeOrder(queue: Queue, tasks: Task[], request: OwnerChange): Task[] {
  const predecessors = predecessorsIn(queue.rows());
  const depths = new Map(tasks.map(({ id }) => [id, predecessors(id).length]));
  const depth = ({ id }: Task) => depths.get(id) ?? 0;
  const sorted = tasks.toSorted((a, b) => depth(a) - depth(b) || a.position - b.position);
  return request.type === "cancel" ? sorted.reverse() : sorted;
}

async function checkEditedRefs(warden: Warden, before: Task, { branch, base, after }: Task): Promise<string[]> {
  const isSame = branch === before.branch && base === before.base && after === before.after;
  return isSame ? [] : checkRefs(warden, { branch, base, after });
}

export async function changeTasks(warden: Warden, queue: Queue, request: ChangeRequest): Promise<Changed> {
  if (request.type === "move") return move(queue, request);
  const ids = "ids" in request ? [...new Set(request.ids)] : [request.id];
  const [edit] = request.type === "edit" ? dryRun(queue, ids, request).changes : [];
  const ofRefs = edit ? await checkEditedRefs(warden, edit.before, edit.task) : [];

  const { changes, warnings } = dryRun(queue, ids, request);
  // The runner queues a task again by itself when its predecessor is retried.
  const change = (task: Task, now: Date) =>
    request.type === "retry" && !isFinished(task.state)
      ? withLimits(task, request.limits, now)
      : changedByOwner(task, request, now);
  const rows = new Map<string, TaskRow>();
  for (const { id } of inSafeOrder(
    queue,
    changes.map(({ before }) => before),
    request,
  )) {
    // Each change writes the whole list, and a request may name thousands.
    if (rows.size > 0) await letOthersRun();
    rows.set(id, toRow(queue.change(id, change)));
  }
  return {
    tasks: ids.flatMap((id) => rows.get(id) ?? []),
    warnings: [...ofRefs, ...warnings],
    isSaved: queue.isSaved(),
  };
}
