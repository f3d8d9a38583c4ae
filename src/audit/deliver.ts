import { PATHS } from "../box/paths.ts";
import { output, type Workshop } from "./environment.ts";
import type { Fix, Ground } from "./fix-issue.ts";
import { listPullRequests, openOnGithub } from "./github.ts";
import { fenced, inline } from "./markdown.ts";

export type Passed = Extract<Fix, { passed: true }>;
export type Conflict = { issues: [number, number]; branches: [string, string]; files: string[] };

// A trial merge in a worktree, because Ubuntu 22.04's git is too old for `merge-tree --write-tree`.
const TRY_MERGE = `git() { command git -c core.hooksPath=/dev/null -c rerere.enabled=false "$@"; }; trial=$(mktemp -d)
trap 'git -C ${PATHS.workspace} worktree remove --force $trial' EXIT; git -C ${PATHS.workspace} worktree add -q --detach $trial "$1"
git -C $trial merge -q --no-commit --no-ff "$2" >&2 || { git -C $trial diff --name-only --diff-filter=U; exit 1; }`;

/** Each pair of changes that git cannot merge. No branch or file is touched. */
export async function conflictsAmong(shop: Workshop, fixes: Passed[]): Promise<Conflict[]> {
  const conflicts: Conflict[] = [];
  for (const [index, one] of fixes.entries()) {
    for (const other of fixes.slice(index + 1)) {
      const { code, stdout } = await shop.sh({ script: TRY_MERGE, args: [one.commit, other.commit] });
      const files = code === 1 && stdout ? stdout.trim().split("\n").slice(0, 20) : ["some way that git cannot name"];
      if (code !== 0) conflicts.push({ issues: [one.issue, other.issue], branches: [one.branch, other.branch], files });
    }
  }
  return conflicts;
}

export const describeConflict = ({ branches, files }: Conflict) =>
  `${branches.join(" and ")} conflict in ${inline(files.join(", "))}.`;

function bodyOf(fix: Passed, testCommand: string, conflicts: Conflict[]): string {
  const own = conflicts.filter(({ issues }) => issues.includes(fix.issue));
  return [
    `Closes #${fix.issue}`,
    inline(fix.summary),
    `## Tests\n\nRun by walledbox on ${fix.commit}, with exit code 0.`,
    fenced(`$ ${testCommand}\n${fix.testOutput}`),
    `## The critic's approval (model-labelled)\n\n${inline(fix.review)}`,
    ...(own.length > 0 ? ["## Conflicts", ...own.map(describeConflict)] : []),
  ].join("\n\n");
}

/** No hook runs, so the Git LFS objects that the pre-push hook would upload are sent first. */
export async function pushCommit(shop: Workshop, { commit, branch }: Pick<Passed, "commit" | "branch">): Promise<void> {
  const script = `cd ${PATHS.workspace}; [ ! -d .git/lfs/objects ] || git lfs push "$1" "$2"; git push -q --no-verify "$1" "$2:refs/heads/$3"`;
  const args = [`https://github.com/${shop.repository}.git`, commit, branch];
  await output(shop, `push ${branch}`, { script, args, withinSeconds: 1800 });
}

/** Pushes the commit that was tested and reviewed, and opens its pull request unless that is there already. */
export async function openPullRequest(
  { shop, testCommand }: Ground,
  fix: Passed,
  into: string,
  conflicts: Conflict[],
): Promise<number> {
  // This comes first because it waits out a rate limit, during which the gate could not judge the push.
  const earlier = (await listPullRequests(shop, "all")).find(({ branch }) => branch === fix.branch);
  await pushCommit(shop, fix);
  return (
    earlier?.number ??
    openOnGithub(shop, "pulls", {
      title: fix.title,
      head: fix.branch,
      base: into,
      body: bodyOf(fix, testCommand, conflicts),
    })
  );
}
