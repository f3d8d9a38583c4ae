import pLimit from "p-limit";
import { bash, SLOW } from "../box/command-output.ts";
import { PATHS } from "../box/paths.ts";
import { describeFailure } from "../box/step-event.ts";
import type { Step } from "../box/step-graph.ts";
import { Failure, usageFailure } from "../lib/failure.ts";
import { shortened } from "../lib/plain-text.ts";
import { agentsAtOnce, authorsInDoubt, chooseIssues } from "./choose-issues.ts";
import { type Conflict, conflictsAmong, describeConflict, openPullRequest } from "./deliver.ts";
import { output, type Plan, type RunContext, removeGuestCopies, resolveCommit } from "./environment.ts";
import { ownIssues } from "./file-issues.ts";
import { type Fix, fixIssue, worktreesFolder } from "./fix-issue.ts";
import { canPush, defaultBranch, type Issue, listIssues, listPullRequests } from "./github.ts";
import { fenced, inline } from "./markdown.ts";
import type { RunReport, WaveSpec } from "./protocol.ts";
import guessTests from "./scripts/guess-tests.sh?raw";

async function survey(context: RunContext, spec: WaveSpec) {
  const filed = ownIssues(context);
  const local = filed.map(
    (issue): Issue => ({ ...issue, state: "open", author: null, association: null, labels: [], isPull: false }),
  );
  const open = context.repository ? await listIssues(context, "open") : local;
  const branches = context.repository ? (await listPullRequests(context, "open")).map(({ branch }) => branch) : [];
  const writers: string[] = [];
  for (const author of authorsInDoubt(spec, open, filed)) if (await canPush(context, author)) writers.push(author);
  const choice = chooseIssues(spec, open, filed, branches, writers);
  if (choice.taken.length === 0) {
    const output = choice.left.map(({ number, reason }) => `issue ${number}: ${reason}`).join("\n");
    const next = "An audit's claims become issues only with --file-issues.";
    throw new Failure("There is no issue to work on.", { output, next, exitCode: 2 });
  }

  const into = context.repository && (await defaultBranch(context));
  const fetched = "refs/walledbox-wave/base";
  const fetch = ["fetch", "-q", "--no-write-fetch-head", `https://github.com/${context.repository}.git`];
  const command = ["git", "-C", PATHS.workspace, ...fetch, `+refs/heads/${into}:${fetched}`];
  if (into) await output(context, `fetch ${into}`, command, SLOW);
  const base = await resolveCommit(context, into ? fetched : "HEAD");
  const testCommand =
    spec.testCommand ?? (await output(context, "look for tests", bash(guessTests, PATHS.workspace, base))).trim();
  if (!testCommand)
    throw usageFailure("The project's test command cannot be guessed.", 'Name it with --test "COMMAND".');
  return { ...choice, into, base, testCommand };
}

export async function planWave(context: RunContext, spec: WaveSpec): Promise<Plan> {
  const { taken, left, into, base, testCommand } = await context.once("survey", () => survey(context, spec));
  const setup = { context, spec, base, testCommand };
  const atOnce = agentsAtOnce(spec.parallel, context.caps);
  const inTurn = pLimit(atOnce);
  const fixes = new Map<number, Fix & { pullRequest?: number; undelivered?: string }>();
  const all = () => taken.flatMap(({ number }) => fixes.get(number) ?? []);
  let conflicts: Conflict[] = [];

  const work = taken.map(
    (issue): Step => ({
      id: `issue-${issue.number}`,
      title: `Issue ${issue.number}: ${shortened(issue.title, 40)}`,
      needs: [],
      async run({ onOutput }) {
        const fix = await inTurn(() => context.once(`fix ${issue.number}`, () => fixIssue(setup, issue, onOutput)));
        fixes.set(issue.number, fix);
        return fix.passed ? "passed" : "did not pass";
      },
    }),
  );

  const deliver: Step["run"] = async ({ overNetwork, signal }) => {
    const passed = all().filter((fix) => fix.passed);
    conflicts = await context.once("conflicts", () => conflictsAmong(context, passed));
    for (const fix of into ? passed : []) {
      const opening = context.once(`pull request ${fix.issue}`, () =>
        overNetwork(() => openPullRequest(setup, fix, into ?? "", conflicts)),
      );
      // One push that is refused must not hold back the others.
      const end = await opening.then(
        (pullRequest) => ({ pullRequest }),
        (error) => ({ undelivered: describeFailure(error) }),
      );
      signal.throwIfAborted();
      fixes.set(fix.issue, { ...fix, ...end });
    }
    await context.exec(["rm", "-rf", worktreesFolder(context)]);
    await context.exec(["git", "-C", PATHS.workspace, "worktree", "prune"]);
    await removeGuestCopies(context);
    return undefined;
  };

  function report(): RunReport {
    const describe = (fix: ReturnType<typeof all>[number]) => {
      const head = `## Issue ${fix.issue}: ${inline(fix.title)}\n\n`;
      if (!fix.passed)
        return `${head}No pull request, after ${fix.tries} of ${spec.tries} tries. The work is on ${fix.branch}.\n\n${fenced(fix.reason)}`;
      if (fix.undelivered)
        return `${head}It passed, and is on ${fix.branch}, but no pull request could be opened.\n\n${fenced(fix.undelivered)}`;
      return `${head}${fix.pullRequest ? `https://github.com/${context.repository}/pull/${fix.pullRequest}` : `It passed, and is on ${fix.branch}. \`walledbox pull\` brings it to you.`}`;
    };
    const ready = all().filter((fix) => fix.passed && !fix.undelivered).length;
    const summary = `${ready} of ${taken.length} issues are ready to merge`;
    const markdown = [
      `# Wave ${context.id}`,
      `${summary}. Agents at once: ${atOnce}. Cost: $${context.costUsd().toFixed(2)}.`,
      ...all().map(describe),
      ...(conflicts.length > 0 ? ["## Conflicts", ...conflicts.map(describeConflict)] : []),
      ...(left.length > 0 ? ["## Not taken", ...left.map(({ number, reason }) => `Issue ${number}: ${reason}.`)] : []),
    ];
    return {
      isWhole: ready === taken.length,
      summary,
      markdown: markdown.join("\n\n"),
      json: { base, testCommand, atOnce, issues: all(), conflicts, notTaken: left },
    };
  }

  const title = into ? "Open the pull requests" : "Compare the branches";
  return { steps: [...work, { id: "deliver", title, needs: work.map(({ id }) => id), run: deliver }], report };
}
