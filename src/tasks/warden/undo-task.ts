import { Failure } from "../../lib/failure.ts";
import { waitUntil } from "../../lib/wait.ts";
import { END_TASK_FOR_UNDO } from "../../undo/protocol.ts";
import { endAsUndone } from "../../undo/warden/tasks.ts";
import type { Warden } from "../../warden/context.ts";
import type { Queue } from "./queue.ts";

const LET_GO_WITHIN_MS = 3 * 60_000;

/** The runner ends the session of a cancelled task, commits what it left on its branch, and removes its worktree. */
export function serveUndoTask(warden: Warden, queue: Queue): void {
  warden.serve(END_TASK_FOR_UNDO, async ({ task: id }) => {
    endAsUndone(queue, id);
    const isRemoved = () => !queue.rows().some((row) => row.id === id && row.hasWorktree);
    await waitUntil(() => isRemoved() || Boolean(warden.supervisor.fault()), { withinMs: LET_GO_WITHIN_MS });
    if (isRemoved()) return;
    throw new Failure(`${id} is cancelled, but its worktree is still in use, so its branch was not put back.`, {
      next: `Run \`walledbox undo ${id}\` again. If that fails too, run \`walledbox stop\` first.`,
    });
  });
}
