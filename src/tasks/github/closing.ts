import { hasTaskMark } from "../../forges/github/write.ts";
import type { Delivery } from "../../policy/repository.ts";
import type { PullThread } from "./thread.ts";

/** GitHub closes a pull request this soon after a change to a branch. */
const FOLLOWS_WITHIN_MS = 10_000;

export type Circumstances = {
  /** The token's account. */
  viewer: string;
  defaultBranch: string;
  delivery: Delivery;
  /** The gate passed a merge for the box at about that time. */
  hasBoxMerged: boolean;
  /** The triage role can close a pull request too, and so can its author. */
  isByWriter: boolean;
};

function findMergeDoubt(pull: PullThread, { defaultBranch, delivery, hasBoxMerged }: Circumstances) {
  if (pull.baseRefName === defaultBranch && delivery !== "direct") return undefined;
  if (hasBoxMerged) return "the box merged something at about that time";
  const { mergeCommit, headRefOid } = pull;
  if (mergeCommit?.signature?.wasSignedByGitHub && mergeCommit.oid !== headRefOid) return undefined;
  return "its commits may have been pushed to the target branch, which the box can do";
}

function findCloseDoubt({ body, closedAt, closed, branchChanges }: PullThread) {
  if (!hasTaskMark(body)) return "walledbox did not write its description, so the gate lets the box close it";
  if (closed.nodes[0]?.closer) return "a commit or another pull request closed it";
  const isCause = ({ createdAt }: { createdAt: string }) => {
    const afterMs = Date.parse(closedAt ?? "") - Date.parse(createdAt);
    return afterMs >= -1000 && afterMs <= FOLLOWS_WITHIN_MS;
  };
  return branchChanges.nodes.some(isCause) ? "one of its branches was deleted or rewritten" : undefined;
}

/**
 * Why the end of a pull request may not be the decision of someone with write access. The gate refuses to close or merge
 * one for the box, but GitHub also does both by itself when a branch changes.
 */
export function findClosingDoubt(pull: PullThread, circumstances: Circumstances): string | undefined {
  const isMerged = pull.state === "MERGED";
  const actor = isMerged ? pull.mergedBy : pull.closed.nodes[0]?.actor;
  if (actor?.__typename === "User" && actor.login !== circumstances.viewer)
    return circumstances.isByWriter ? undefined : "the person who did it has no write access";
  // A merge queue is a bot too, but so is a workflow that runs the box's code.
  if (actor?.__typename !== "User" && actor?.login !== "github-merge-queue") return "no person did it";
  return isMerged ? findMergeDoubt(pull, circumstances) : findCloseDoubt(pull);
}
