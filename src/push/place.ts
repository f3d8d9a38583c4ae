import { PATHS } from "../box/paths.ts";
import { Failure } from "../lib/failure.ts";
import { shortened } from "../lib/plain-text.ts";
import branchScript from "./branch.sh?raw";
import { decide, parseFacts } from "./decide.ts";
import { type Branch, OWNER_REMOTE, type Placed, type RunInBox } from "./protocol.ts";

const detailOf = (text: string) => shortened(text.replace(/\s+/g, " ").trim(), 300) || null;

/** Points the owner's ref in the box at the commit, and the box's own branch too if no work is in the way. */
export async function placeBranch(inBox: RunInBox, { name, commit }: Branch, isSessionRunning: boolean) {
  const run = (action: string, ...args: string[]) => inBox(branchScript, [action, name, commit, ...args]);
  const ref = `${OWNER_REMOTE}/${name}`;
  const facts = parseFacts(await run("record", `refs/remotes/${ref}`, PATHS.launchSocket));
  const replaces = (facts.flags.has("rewritten") && facts.before) || null;
  const isNew = facts.before !== commit;
  const placed: Placed = { name, commit, ref, isNew, replaces, ...decide(facts, isSessionRunning), detail: null };
  if (!hasMoved(placed)) return placed;
  return run(facts.flags.has("current") ? "move_with_files" : "move", facts.tip ?? "").then(
    (complaint): Placed => ({ ...placed, detail: detailOf(complaint) }),
    (error): Placed => {
      // Without git's words, it is not known whether the branch moved.
      if (!(error instanceof Failure && error.output)) throw error;
      return { ...placed, change: "not-moved", reason: "refused", detail: detailOf(error.output) };
    },
  );
}

export const hasMoved = ({ change }: Placed) => change === "created" || change === "fast-forwarded";
