import { idsAfter, type Placed, type Reason } from "./protocol.ts";

const FLAGS = ["rewritten", "behind", "ahead", "launched", "current", "operation", "uncommitted", "worktree"] as const;

/** What branch.sh says of a branch. `before` is the commit that was last pushed, and `tip` is the box's own. */
export type Facts = { before?: string; tip?: string; flags: Set<(typeof FLAGS)[number]> };

export function parseFacts(answer: string): Facts {
  const lines = answer.split("\n");
  const [[before], [tip]] = [idsAfter("before ", lines), idsAfter("tip ", lines)];
  return { before, tip, flags: new Set(FLAGS.filter((flag) => lines.includes(flag))) };
}

/** What is to become of the box's branch. */
export function decide({ tip, flags }: Facts, isSessionRunning: boolean): Pick<Placed, "change" | "reason"> {
  const stay = (reason: Reason) => ({ change: "not-moved" as const, reason });
  if (flags.has("ahead")) return { change: flags.has("behind") ? "up-to-date" : "contained", reason: null };
  if (tip && !flags.has("behind")) return stay("diverged");
  // Even a new branch waits, or its commits would count as that session's work.
  if (isSessionRunning || flags.has("launched")) return stay("session");
  const obstacle = (["operation", "worktree", "uncommitted"] as const).find((flag) => flags.has(flag));
  return obstacle ? stay(obstacle) : { change: tip ? "fast-forwarded" : "created", reason: null };
}
