import { bash, CommandFailure, SLOW } from "../box/command-output.ts";
import { PATHS } from "../box/paths.ts";
import { fenced, inline } from "../lib/markdown.ts";
import { shortened } from "../lib/plain-text.ts";
import { isProblem } from "../tasks/github/failure.ts";
import { MAX_BODY_LENGTH } from "../tasks/github/protocol.ts";
import { hasPassed } from "../tasks/task.ts";
import { output, type RunContext, type WaveContext } from "./environment.ts";
import type { Fix } from "./fix.ts";
import { listPullRequests, openOnGithub } from "./github.ts";
import { waitOutRateLimit } from "./github-api.ts";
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

type Pull = { title: string; body: string };

async function openThroughQueue(context: WaveContext, id: string, { commit }: Passed, text: Pull): Promise<number> {
  for (let waits = 0; ; waits++) {
    const task = context.tasks.find(id);
    if (task?.pullRequest?.commit === commit) return task.pullRequest.number;
    if (!task || !hasPassed(task.state) || task.verification?.commit !== commit)
      throw new CommandFailure(`Its task has changed since. See \`walledbox task show ${id}\`.`);
    try {
      const { pullRequest, undelivered } = await context.deliverTask(id, text);
      if (pullRequest && !undelivered) return pullRequest.number;
      throw new CommandFailure(undelivered ?? "No pull request was opened.");
    } catch (error) {
      if (!isProblem(error, "rate-limit")) throw error;
      await waitOutRateLimit(context, Math.max(error.problem.waitMs ?? 60_000, 1000), waits);
    }
  }
}

async function openWithGh(context: RunContext, fix: Passed, into: string, text: Pull): Promise<number> {
  // This comes first because it waits out a rate limit, during which the gate could not judge the push.
  const earlier = (await listPullRequests(context, "all")).find(({ branch }) => branch === fix.branch);
  await pushCommit(context, fix);
  return earlier?.number ?? openOnGithub(context, "pulls", { ...text, head: fix.branch, base: into });
}

/** Pushes the commit that was tested and reviewed, and opens its pull request unless that is there already. */
export function openPullRequest(
  context: WaveContext,
  testCommand: string,
  fix: Passed,
  into: string,
  conflicts: Conflict[],
): Promise<number> {
  const text = {
    title: fix.title,
    body: shortened(formatPullRequestBody(fix, testCommand, conflicts), MAX_BODY_LENGTH),
  };
  // The queue's delivery needs a task, which a fix that an older warden stored lacks, and the gate's token, which a
  // trusted box does not use.
  return fix.task && !context.isTrusted
    ? openThroughQueue(context, fix.task, fix, text)
    : openWithGh(context, fix, into, text);
}
