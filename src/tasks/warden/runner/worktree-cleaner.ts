// Removes the worktrees that no task needs, so that a week's backlog does not fill the disk.
import { doubledMs } from "../../../lib/backoff.ts";
import { errorMessage } from "../../../lib/failure.ts";
import { shortened } from "../../../lib/plain-text.ts";
import { isFinished } from "../../task.ts";
import type { TaskRow } from "../../task-list.ts";
import { removeWorktree } from "../work/worktree.ts";
import { type RunnerContext, withCommands } from "./context.ts";

const FIRST_RETRY_MS = 10_000;
const LONGEST_RETRY_MS = 6 * 3_600_000;
const FAILURES_BEFORE_NOTE = 3;

export const hasSpareWorktree = ({ hasWorktree, state }: Pick<TaskRow, "hasWorktree" | "state">) =>
  hasWorktree === true && (isFinished(state) || state === "review");

export function createWorktreeCleaner({ warden, queue, loop }: RunnerContext) {
  const failures = new Map<string, { count: number; retryAtMs: number }>();

  /** Nothing else may be working on the task. It never throws. */
  async function removeSpareWorktree(id: string, signal: AbortSignal): Promise<void> {
    const task = queue.find(id);
    if (!task || !hasSpareWorktree(task)) return;
    try {
      await withCommands(warden, id, signal, (scope) => removeWorktree(scope, task));
      queue.change(id, (old) => ({ ...old, hasWorktree: undefined }));
      failures.delete(id);
      loop.mirrorSoon();
    } catch (error) {
      const count = (failures.get(id)?.count ?? 0) + 1;
      failures.set(id, {
        count,
        retryAtMs: performance.now() + doubledMs(FIRST_RETRY_MS, count - 1, LONGEST_RETRY_MS),
      });
      const text = `The worktree of ${id} could not be removed: ${shortened(errorMessage(error), 500)}`;
      if (count === FAILURES_BEFORE_NOTE) warden.journal.record({ type: "note", topic: "task", text });
    }
  }

  return {
    removeSpareWorktree,
    isDue: (row: TaskRow) => hasSpareWorktree(row) && (failures.get(row.id)?.retryAtMs ?? 0) <= performance.now(),
  };
}
