import { bash, SLOW } from "../box/command-output.ts";
import { PATHS } from "../box/paths.ts";
import { output, type RunContext } from "./environment.ts";
import type { Fix } from "./fix.ts";
import { listPullRequests, openOnGithub } from "./github.ts";
import { fenced, inline } from "./markdown.ts";
import push from "./scripts/push.sh?raw";
import tryMerge from "./scripts/try-merge.sh?raw";

export type Passed = Extract<Fix, { passed: true }>;
export type Conflict = { issues: [number, number]; branches: [string, string]; files: string[] };

/** Each pair of changes that git cannot merge. No branch or file is touched. */
export async function conflictsAmong(context: RunContext, fixes: Passed[]): Promise<Conflict[]> {
  const conflicts: Conflict[] = [];
  for (const [index, one] of fixes.entries()) {
    for (const other of fixes.slice(index + 1)) {
      const { code, stdout } = await context.exec(bash(tryMerge, PATHS.workspace, one.commit, other.commit));
      const files = code === 1 && stdout ? stdout.trim().split("\n").slice(0, 20) : ["some way that git cannot name"];
      if (code !== 0) conflicts.push({ issues: [one.issue, other.issue], branches: [one.branch, other.branch], files });
    }
  }
  return conflicts;
}

export const describeConflict = ({ branches, files }: Conflict) =>
  `${branches.join(" and ")} conflict in ${inline(files.join(", "))}.`;

function formatPullRequestBody(fix: Passed, testCommand: string, conflicts: Conflict[]): string {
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

export async function pushCommit(context: RunContext, { commit, branch }: Passed): Promise<void> {
  const url = `https://github.com/${context.repository}.git`;
  await output(context, `push ${branch}`, bash(push, PATHS.workspace, url, commit, branch), SLOW);
}

/** Pushes the commit that was tested and reviewed, and opens its pull request unless that is there already. */
export async function openPullRequest(
  context: RunContext,
  testCommand: string,
  fix: Passed,
  into: string,
  conflicts: Conflict[],
): Promise<number> {
  // This comes first because it waits out a rate limit, during which the gate could not judge the push.
  const earlier = (await listPullRequests(context, "all")).find(({ branch }) => branch === fix.branch);
  await pushCommit(context, fix);
  const body = formatPullRequestBody(fix, testCommand, conflicts);
  return earlier?.number ?? openOnGithub(context, "pulls", { title: fix.title, head: fix.branch, base: into, body });
}
