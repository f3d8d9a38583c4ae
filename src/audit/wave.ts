import { PATHS } from "../box/paths.ts";
import { sentenceOf } from "../box/step-event.ts";
import type { Step } from "../box/step-graph.ts";
import { Failure, usageFailure } from "../lib/failure.ts";
import { shortened } from "../lib/plain-text.ts";
import { agentsAtOnce, authorsInDoubt, chooseIssues } from "./choose-issues.ts";
import { type Conflict, conflictsAmong, describeConflict, openPullRequest } from "./deliver.ts";
import {
  bash,
  CommandFailure,
  commitOf,
  output,
  type Plan,
  RUN_FOLDER,
  removeGuestCopies,
  SLOW,
  type Workshop,
} from "./environment.ts";
import { ownIssues } from "./file-issues.ts";
import { branchOf, type Fix, fixIssue } from "./fix-issue.ts";
import { canPush, defaultBranch, type Issue, listIssues, listPullRequests } from "./github.ts";
import { fenced, inline } from "./markdown.ts";
import type { RunReport, WaveOrder } from "./protocol.ts";
import guessTests from "./scripts/guess-tests.sh?raw";

async function survey(shop: Workshop, order: WaveOrder) {
  const filed = ownIssues(shop);
  const local = filed.map(
    (issue): Issue => ({ ...issue, state: "open", author: null, association: null, labels: [], isPull: false }),
  );
  const open = shop.repository ? await listIssues(shop, "open") : local;
  const branches = shop.repository ? (await listPullRequests(shop, "open")).map(({ branch }) => branch) : [];
  const writers: string[] = [];
  for (const author of authorsInDoubt(order, open, filed)) if (await canPush(shop, author)) writers.push(author);
  const choice = chooseIssues(order, open, filed, branches, writers);
  if (choice.taken.length === 0) {
    const output = choice.left.map(({ number, reason }) => `issue ${number}: ${reason}`).join("\n");
    throw new Failure("There is no issue to work on.", {
      output,
      next: "An audit's claims become issues only with --file-issues.",
      exitCode: 2,
    });
  }

  const into = shop.repository && (await defaultBranch(shop));
  const fetched = "refs/walledbox-wave/base";
  const fetch = ["fetch", "-q", "--no-write-fetch-head", `https://github.com/${shop.repository}.git`];
  const command = ["git", "-C", PATHS.workspace, ...fetch, `+refs/heads/${into}:${fetched}`];
  if (into) await output(shop, `fetch ${into}`, command, SLOW);
  const base = await commitOf(shop, into ? fetched : "HEAD");
  const testCommand =
    order.testCommand ?? (await output(shop, "look for tests", bash(guessTests, PATHS.workspace, base))).trim();
  if (!testCommand)
    throw usageFailure("The project's test command cannot be guessed.", 'Name it with --test "COMMAND".');
  return { ...choice, into, base, testCommand };
}

/** Lets `count` pieces of work go on at once. */
function turnstile(count: number) {
  const waiting: (() => void)[] = [];
  let free = count;
  return async <T>(work: () => Promise<T>): Promise<T> => {
    if (free-- <= 0) await new Promise<void>((resolve) => waiting.push(resolve));
    return work().finally(() => {
      free++;
      waiting.shift()?.();
    });
  };
}

export async function planWave(shop: Workshop, order: WaveOrder): Promise<Plan> {
  const { taken, left, into, base, testCommand } = await shop.once("survey", () => survey(shop, order));
  const ground = { shop, order, base, testCommand };
  const atOnce = agentsAtOnce(order.parallel, shop.caps);
  const inTurn = turnstile(atOnce);
  const fixes = new Map<number, Fix & { pullRequest?: number; undelivered?: string }>();
  const all = () => taken.flatMap(({ number }) => fixes.get(number) ?? []);
  let conflicts: Conflict[] = [];

  const work = taken.map(
    (issue): Step => ({
      id: `issue-${issue.number}`,
      title: `Issue ${issue.number}: ${shortened(issue.title, 40)}`,
      needs: [],
      async run({ onOutput }) {
        const giveUp = (error: unknown): Fix => {
          if (!(error instanceof CommandFailure)) throw error;
          return {
            issue: issue.number,
            title: issue.title,
            branch: branchOf(shop, issue.number),
            tries: 0,
            passed: false,
            reason: sentenceOf(error),
          };
        };
        const fix = await inTurn(() =>
          shop.once(`fix ${issue.number}`, () => fixIssue(ground, issue, onOutput).catch(giveUp)),
        );
        fixes.set(issue.number, fix);
        return fix.passed ? "passed" : "did not pass";
      },
    }),
  );

  const deliver: Step["run"] = async ({ overNetwork, signal }) => {
    const passed = all().filter((fix) => fix.passed);
    conflicts = await shop.once("conflicts", () => conflictsAmong(shop, passed));
    for (const fix of into ? passed : []) {
      const opening = shop.once(`pull request ${fix.issue}`, () =>
        overNetwork(() => openPullRequest(ground, fix, into ?? "", conflicts)),
      );
      // One push that is refused must not hold back the others.
      const end = await opening.then(
        (pullRequest) => ({ pullRequest }),
        (error) => ({ undelivered: sentenceOf(error) }),
      );
      signal.throwIfAborted();
      fixes.set(fix.issue, { ...fix, ...end });
    }
    await shop.exec(["rm", "-rf", `${RUN_FOLDER}/${shop.id}`]);
    await shop.exec(["git", "-C", PATHS.workspace, "worktree", "prune"]);
    await removeGuestCopies(shop);
    return undefined;
  };

  function report(): RunReport {
    const describe = (fix: ReturnType<typeof all>[number]) => {
      const head = `## Issue ${fix.issue}: ${inline(fix.title)}\n\n`;
      if (!fix.passed)
        return `${head}No pull request, after ${fix.tries} of ${order.tries} tries. The work is on ${fix.branch}.\n\n${fenced(fix.reason)}`;
      if (fix.undelivered)
        return `${head}It passed, and is on ${fix.branch}, but no pull request could be opened.\n\n${fenced(fix.undelivered)}`;
      return `${head}${fix.pullRequest ? `https://github.com/${shop.repository}/pull/${fix.pullRequest}` : `It passed, and is on ${fix.branch}. \`walledbox pull\` brings it to you.`}`;
    };
    const ready = all().filter((fix) => fix.passed && !fix.undelivered).length;
    const summary = `${ready} of ${taken.length} issues are ready to merge`;
    const markdown = [
      `# Wave ${shop.id}`,
      `${summary}. Agents at once: ${atOnce}. Cost: $${shop.costUsd().toFixed(2)}.`,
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

  return {
    steps: [
      ...work,
      {
        id: "deliver",
        title: into ? "Open the pull requests" : "Compare the branches",
        needs: work.map(({ id }) => id),
        run: deliver,
      },
    ],
    report,
  };
}
