import type { Loop } from "../../sessions/warden/loop/loop.ts";
import type { Warden } from "../../warden/context.ts";
import { runInBox } from "../control/run-in-box.ts";
import { writeNews } from "../describe.ts";
import { placeBranch } from "../place.ts";
import { PLACE_BRANCHES, type Placed } from "../protocol.ts";

const STEP_WITHIN_MS = 300_000;

/** The warden moves the refs, so that no session starts meanwhile, and the agent is told even if the CLI has left. */
export function servePush({ engine, installed, journal, serve }: Warden, loop: Pick<Loop, "holdSessions">): void {
  serve(PLACE_BRANCHES, ({ branches }) =>
    loop.holdSessions(async (isBoxInUse, kind) => {
      // Queued tasks work in worktrees, and a branch that one of those has checked out is not moved.
      const isSessionRunning = isBoxInUse && kind !== "task";
      const inBox = runInBox(engine, (await installed()).name, { timeoutMs: STEP_WITHIN_MS });
      const placed: Placed[] = [];
      try {
        for (const branch of branches) placed.push(await placeBranch(inBox, branch, isSessionRunning));
        return placed;
      } finally {
        for (const text of writeNews(placed)) journal.record({ type: "note", topic: "push", text, forAgent: true });
      }
    }),
  );
}
