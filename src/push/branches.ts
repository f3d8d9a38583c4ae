import { gitOutput, tryGitOutput } from "../checkout/git.ts";
import { usageFailure } from "../lib/failure.ts";
import { idsAndTexts } from "../lib/lines.ts";
import { quotedLine } from "../lib/plain-text.ts";
import { type Branch, MAX_BRANCHES } from "./protocol.ts";

/** The local branches with these names, or else the current one. */
export async function chooseBranches(checkout: string, typed: string[]): Promise<Branch[]> {
  if (typed.length > MAX_BRANCHES) throw usageFailure(`At most ${MAX_BRANCHES} branches can be pushed at once.`);
  const listed = await gitOutput(checkout, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads/");
  const tips = new Map(idsAndTexts(listed).map(([commit, name]) => [name, commit]));
  const current = (await tryGitOutput(checkout, "symbolic-ref", "--quiet", "HEAD"))?.replace(/^refs\/heads\//, "");

  const names = (typed.length > 0 ? typed : ["HEAD"]).map((name) => {
    if (name !== "HEAD") return tips.has(name) ? name : name.replace(/^refs\/heads\//, "");
    if (current) return current;
    const next = "Name a branch, or put these commits on a new one with `git switch -c NAME`.";
    throw usageFailure(`${checkout} is on no branch: its HEAD is detached.`, next);
  });
  return [...new Set(names)].map((name) => {
    const commit = tips.get(name);
    if (commit) return { name, commit };
    if (name === current) throw usageFailure(`The branch ${name} has no commits yet.`, "Commit something first.");
    const next =
      "See its branches with `git branch`. For a tag, a commit or a remote's branch, make a local branch first.";
    throw usageFailure(`${checkout} has no branch named ${quotedLine(name, 200)}.`, next);
  });
}

/** How many files have changes that no commit holds. New files count, and ignored ones do not. */
export async function countUncommitted(checkout: string): Promise<number> {
  const status = await tryGitOutput(checkout, "status", "--porcelain", "--untracked-files=normal", "--no-renames");
  return status ? status.split("\n").length : 0;
}
