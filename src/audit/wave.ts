import { SLOW } from "../box/command-output.ts";
import { PATHS } from "../box/paths.ts";
import { describeFailure } from "../box/step-event.ts";
import type { Step, StepContext } from "../box/step-graph.ts";
import { Failure, usageFailure } from "../lib/failure.ts";
import { fenced, inline } from "../lib/markdown.ts";
import { shortened } from "../lib/plain-text.ts";
import { agentsAtOnce } from "../tasks/slots.ts";
import { authorsInDoubt, type Chosen, chooseIssues } from "./choose-issues.ts";
import { type Conflict, conflictsAmong, describeConflict, openPullRequest, type Passed } from "./deliver.ts";
import { output, type Plan, removeGuestCopies, resolveCommit, type WaveContext } from "./environment.ts";
import { ownIssues } from "./file-issues.ts";
import { draftForIssue, type Fix, isSettled, toFix, type WaveSetup } from "./fix.ts";
import { canPush, defaultBranch, type Issue, listIssues, listPullRequests } from "./github.ts";
import { closeOldWorktrees, findLastTry } from "./older-wave.ts";
import type { RunReport, WaveSpec } from "./protocol.ts";

async function survey(context: WaveContext, spec: WaveSpec) {
  const filed = ownIssues(context);
  const local = filed.map(
    (issue): Issue => ({ ...issue, state: "open", author: null, association: null, labels: [], isPull: false }),
  );
  const open = context.repository ? await listIssues(context, "open") : local;
  const branches = context.repository ? (await listPullRequests(context, "open")).map(({ branch }) => branch) : [];
  const writers: string[] = [];
  for (const author of authorsInDoubt(spec, open, filed)) if (await canPush(context, author)) writers.push(author);
  const choice = chooseIssues(spec, open, filed, branches, writers, context.tasks.rows());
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
  const testCommand = spec.testCommand ?? (await context.usualCheck(base));
  if (!testCommand)
    throw usageFailure("The project's test command cannot be guessed.", 'Name it with --test "COMMAND".');
  return { ...choice, into, base, testCommand };
}

/** Gives the ids of the tasks by the issues' numbers. An issue whose fix an older warden stored needs none. */
async function addTasks(context: WaveContext, setup: WaveSetup, taken: Chosen[]) {
  await closeOldWorktrees(
    context,
    taken.map(({ number }) => number),
  );
  const issues = taken
    .filter(({ number }) => !context.stored(`fix ${number}`))
    .map((issue) => ({
      number: issue.number,
      draft: draftForIssue(setup, issue),
      begun: findLastTry(context, issue.number, setup.spec.tries),
    }));
  return context.tasks.add(issues);
}

export async function planWave(context: WaveContext, spec: WaveSpec): Promise<Plan> {
  const { tasks } = context;
  const { taken, left, into, base, testCommand } = await context.once("survey", () => survey(context, spec));
  const setup = { id: context.id, spec, base, testCommand };
  const ids = await context.once("tasks", () => addTasks(context, setup, taken));
  const atOnce = agentsAtOnce(spec.parallel, context.caps);
  const fixes = new Map<number, Fix & { pullRequest?: number; undelivered?: string }>();
  const all = () => taken.flatMap(({ number }) => fixes.get(number) ?? []);
  let conflicts: Conflict[] = [];

  const pullRequestUrl = (number: number) => `https://github.com/${context.repository}/pull/${number}`;
  const storedFix = ({ number }: Chosen) => context.stored(`fix ${number}`) as Fix | undefined;
  function taskOf({ number }: Chosen) {
    const id = ids[number];
    return id === undefined ? undefined : tasks.find(id);
  }
  const fixOf = (issue: Chosen) => storedFix(issue) ?? toFix(setup, issue, taskOf(issue));

  async function waitFor(issue: Chosen, onOutput: StepContext["onOutput"]): Promise<Fix> {
    const task = !storedFix(issue) && taskOf(issue);
    if (task) await tasks.waitFor(task.id, onOutput);
    return fixOf(issue);
  }

  const work = taken.map(
    (issue): Step => ({
      id: `issue-${issue.number}`,
      title: `Issue ${issue.number}: ${shortened(issue.title, 40)}`,
      needs: [],
      run: async ({ onOutput }) => ((await waitFor(issue, onOutput)).passed ? "passed" : "did not pass"),
    }),
  );

  /** The owner can send a task back, or answer it, while the wave waits for the others. */
  async function collectFixes(onOutput: StepContext["onOutput"]): Promise<Fix[]> {
    for (;;) {
      const reopened = taken.find((issue) => !isSettled(taskOf(issue)?.state ?? "failed"));
      if (!reopened) return taken.map(fixOf);
      await waitFor(reopened, onOutput);
    }
  }

  async function deliverOne(fix: Passed, into: string, { overNetwork, signal }: StepContext) {
    const { task, branch, commit } = fix;
    try {
      const number = await context.once(`pull request ${fix.issue}`, () =>
        overNetwork(() => openPullRequest(context, testCommand, fix, into, conflicts)),
      );
      if (task) tasks.setPullRequest(task, { number, url: pullRequestUrl(number), branch, commit });
      return { pullRequest: number };
    } catch (error) {
      signal.throwIfAborted();
      // One push that is refused must not hold back the others.
      return { undelivered: describeFailure(error) };
    }
  }

  const deliver: Step["run"] = async (step) => {
    for (const fix of await context.once("fixes", () => collectFixes(step.onOutput))) fixes.set(fix.issue, fix);
    const passed = all().filter((fix) => fix.passed);
    conflicts = await context.once("conflicts", () => conflictsAmong(context, passed));
    if (into) for (const fix of passed) fixes.set(fix.issue, { ...fix, ...(await deliverOne(fix, into, step)) });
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
      return `${head}${fix.pullRequest ? pullRequestUrl(fix.pullRequest) : `It passed, and is on ${fix.branch}. \`walledbox pull\` brings it to you.`}`;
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
