import { tryGitOutput } from "../../../checkout/git.ts";
import { errorMessage, Failure, usageFailure } from "../../../lib/failure.ts";
import { splitLines } from "../../../lib/lines.ts";
import { shellWord } from "../../../lib/plain-text.ts";
import type { RepositoryState } from "../../box-state.ts";
import { askGit, gitSucceeds, isAncestor } from "./owner-git.ts";

/** `from` is the box's branch, or HEAD. */
export type LocalBranch = { name: string; commit: string; from: string; change: "new" | "updated" | "none" };

export async function checkBranchName(checkout: string, name: string): Promise<void> {
  const isValid =
    !/^(-|HEAD$|@$)/.test(name) && (await gitSucceeds(checkout, ["check-ref-format", `refs/heads/${name}`]));
  if (!isValid)
    throw usageFailure(`"${name}" cannot be the name of a branch.`, "Give --branch a name such as agent/fix.");
}

/** Puts a local branch at `boxRef`, the box's branch of that name, or else its HEAD. It only ever moves one forward. */
export async function makeLocalBranch(
  checkout: string,
  name: string,
  state: RepositoryState | undefined,
  boxRef?: string,
): Promise<LocalBranch> {
  const ref = `refs/heads/${name}`;
  const commit = boxRef ? state?.refs[boxRef] : (state?.refs[ref] ?? state?.checkout.commit);
  const refusal = (why: string, next: string, output?: string) =>
    new Failure(`The work was fetched, but the branch ${name} ${why}.`, { next, output });
  if (!state || !commit || state.refused.includes(boxRef ?? ref)) {
    throw refusal(
      "was not made, because the mirror has no commit for it",
      "Give --branch the name of one of the box's branches.",
    );
  }
  const from = (boxRef ?? (ref in state.refs ? ref : state.checkout.branch))?.replace("refs/heads/", "") ?? "HEAD";
  const earlier = await tryGitOutput(checkout, "show-ref", "--verify", "--hash", ref);
  if (earlier === commit) return { name, commit, from, change: "none" };
  if (earlier && !(await isAncestor(checkout, earlier, commit))) {
    throw refusal("was not moved, because it has commits that the box's does not", "Give --branch another name.");
  }
  if (splitLines(await askGit(checkout, ["worktree", "list", "--porcelain"])).includes(`branch ${ref}`)) {
    const next = `Run \`git merge --ff-only ${shellWord(commit.slice(0, 12))}\` there, or give --branch another name.`;
    throw refusal("was not moved, because it is checked out", next);
  }
  await askGit(checkout, ["update-ref", "-m", "walledbox pull", ref, commit, earlier ?? ""]).catch((error) => {
    const output = error instanceof Failure ? error.output : errorMessage(error);
    throw refusal("could not be written", "Give --branch another name.", output);
  });
  return { name, commit, from, change: earlier ? "updated" : "new" };
}
