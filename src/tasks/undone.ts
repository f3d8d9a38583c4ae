// What an undo or a restore does to the record of a task.
import { hasPassed, isActive, isFinished, type Task } from "./task.ts";
import { inState, withMessage } from "./transitions.ts";

export const isUndone = ({ state, ending }: Pick<Task, "state" | "ending">) =>
  state === "cancelled" && ending?.reason === "undone";

/** Unlike `cancelled`, this also ends a task that had finished, and remembers how it stood. */
export function undone(task: Task, text: string, now: Date): Task {
  if (isUndone(task)) return task;
  const { state, ending, question, baseCommit } = task;
  const told = withMessage(task, "note", `${text} The work that earlier notes describe is gone.`, now);
  const ended = { ending: { reason: "undone", text }, question: undefined } as const;
  return { ...inState(told, "cancelled", now), ...ended, undone: { state, ending, question, baseCommit } };
}

/** `commit` has the work that was taken away. */
export const withSavedWork = (task: Task, commit: string): Task =>
  task.undone ? { ...task, undone: { ...task.undone, commit } } : task;

export function broughtBack(task: Task, now: Date): Task {
  if (!isUndone(task) || !task.undone) return task;
  const { state, commit: _, ...asItWas } = task.undone;
  const told = withMessage(task, "note", "The work that was undone is back on the branch.", now);
  return {
    ...inState(told, isActive(state) ? "queued" : state, now),
    ending: undefined,
    ...asItWas,
    undone: undefined,
  };
}

/** The commit that the task's branch must lead to for its state to be true, or to become true again. */
export function expectedCommit(task: Task): string | undefined {
  if (task.state === "review") return task.verification?.commit;
  if (!isUndone(task)) return undefined;
  const { state, commit, baseCommit } = task.undone ?? {};
  // No task starts to spend money because a branch came back.
  return state && hasPassed(state) && commit !== baseCommit ? commit : undefined;
}

type Found = { hasBranch: boolean; hasCommit: boolean; hasWorktree: boolean };

/**
 * Without its branch a task starts afresh, and not from a commit that may have gone too, such as another task's.
 * Where it began is remembered, since the branch may come back.
 */
function withBase(task: Task, hasBranch: boolean): Task {
  const { state, baseCommit } = task;
  if (hasBranch) return { ...task, baseCommit: baseCommit ?? task.undone?.baseCommit };
  return baseCommit ? { ...task, baseCommit: undefined, undone: { state, ...task.undone, baseCommit } } : task;
}

/** After the whole repository went to another point in time. `cause` begins a sentence, as "A restore" does. */
export function afterRewind(before: Task, found: Found, cause: string, now: Date): Task {
  // A worktree that came back is removed again when no session needs it.
  const task = found.hasWorktree ? { ...before, hasWorktree: true } : before;
  const commit = expectedCommit(task);
  if (commit && found.hasCommit) return broughtBack(task, now);
  if (commit && task.state === "review")
    return withBase(withSavedWork(undone(task, `${cause} took its work away.`, now), commit), found.hasBranch);
  if (hasPassed(task.state)) return task;
  // The agent's claim was about work that may be gone.
  return withBase(isFinished(task.state) ? task : { ...task, claim: undefined }, found.hasBranch);
}
