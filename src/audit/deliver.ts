import { PATHS } from "../walls/paths.ts";
import type { Fix, Ground } from "./fix-issue.ts";
import { listPullRequests, openOnGithub } from "./github.ts";
import { fenced, inline } from "./markdown.ts";
import { output, type Workshop } from "./workshop.ts";

export type Passed = Extract<Fix, { passed: true }>;
export type Conflict = { issues: [number, number]; branches: [string, string]; files: string[] };

/** Each pair of changes that git cannot merge. No branch or file is touched. */
export async function conflictsAmong(shop: Workshop, fixes: Passed[]): Promise<Conflict[]> {
  const conflicts: Conflict[] = [];
  for (const [index, one] of fixes.entries()) {
    for (const other of fixes.slice(index + 1)) {
      const script = `git -C ${PATHS.workspace} merge-tree --write-tree --name-only --no-messages "$1" "$2"`;
      const { code, stdout } = await shop.sh({ script, args: [one.commit, other.commit] });
      const files = code === 1 ? stdout.trim().split("\n").slice(1, 21) : ["some way that git cannot name"];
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

/** Pushes the commit that was tested and reviewed, and opens its pull request unless that is there already. */
export async function openPullRequest(
  { shop, testCommand }: Ground,
  fix: Passed,
  into: string,
  conflicts: Conflict[],
): Promise<number> {
  // This comes first because it waits out a rate limit, during which the gate could not judge the push.
  const earlier = (await listPullRequests(shop, "all")).find(({ branch }) => branch === fix.branch);
  const script = `git -C ${PATHS.workspace} push -q --no-verify "https://github.com/$1.git" "$2:refs/heads/$3"`;
  await output(shop, `push ${fix.branch}`, {
    script,
    args: [shop.repository ?? "", fix.commit, fix.branch],
    withinSeconds: 1800,
  });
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
