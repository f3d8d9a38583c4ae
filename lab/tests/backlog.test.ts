// A backlog of 20 tasks, two at a time, with the real Claude Code, through a warden crash and an engine restart.
import { afterAll, beforeAll, expect, test } from "vitest";
import { PATHS } from "../../src/box/paths.ts";
import { parseLedger, sumMicroUsd } from "../../src/providers/spending.ts";
import { readTaskList } from "../../src/tasks/cli/read-tasks.ts";
import { git } from "../git.ts";
import { bash, commitFile, finish, requestsWith } from "../support/agent.ts";
import { engine, reported, wardenKiller } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { restart, succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const BACKLOG_WITHIN_MS = 1_200_000;
const DOLLAR = { usage: { output_tokens: 100_000 } };

// A session that was cut short is run again from its first step, so each line can be run twice.
const plain = (name) => ({ steps: finish(commitFile(name)), files: [name] });
/** It has an uncommitted file, and stays in its session until the test lets it go on. */
function held(name, until) {
  const wait = bash(`echo ${name} >${name}; touch /srv/${name}; until [ -e /srv/${until} ]; do sleep 0.2; done`);
  return { steps: [wait, ...finish(commitFile(name))], files: [name] };
}

const BACKLOG = {
  "crash-a": held("crash-a", "crashed"),
  "crash-b": held("crash-b", "crashed"),
  blocked: {
    steps: [bash("walledbox note 'The form is drafted'; walledbox ask --blocking 'Which colour?'")],
    files: ["teal"],
  },
  boastful: { steps: finish(commitFile("broken")), files: ["broken"], state: "failed", reason: "check" },
  costly: {
    steps: Array.from({ length: 8 }, () => ({ ...bash("echo draft >unfinished"), ...DOLLAR })),
    flags: ["--budget", "2"],
    files: ["unfinished"],
    state: "failed",
    reason: "budget",
  },
  "same-a": { steps: finish(commitFile("shared", "same-a")), files: ["shared"] },
  "same-b": { steps: finish(commitFile("shared", "same-b")), files: ["shared"] },
  "chain-a": plain("chain-a"),
  "chain-b": { ...plain("chain-b"), after: "chain-a", files: ["chain-a", "chain-b"] },
  "chain-c": { ...plain("chain-c"), after: "chain-b", files: ["chain-a", "chain-b", "chain-c"] },
  "restart-a": held("restart-a", "restarted"),
  "restart-b": held("restart-b", "restarted"),
  ...Object.fromEntries([..."abcdefgh"].map((letter) => [`plain-${letter}`, plain(`plain-${letter}`)])),
};

const checkout = sampleRepository({
  shared: "nobody\n",
  "check.sh": "if [ -e broken ]; then echo one-test-$((6 * 7))-failed; exit 1; fi\n",
});
const ids = {};
let box: LabBox;

const textOf = (name) => `Do the job [${name}].`;
const rows = async () => (await readTaskList(engine, box.name)).tasks;
const bothAreHeld = (...names) =>
  waitFor(
    `${names.join(" and ")} to be in their sessions`,
    async () => (await engine.box(box.name).exec({ command: ["ls", ...names], cwd: "/srv" })).exitCode === 0,
    BACKLOG_WITHIN_MS / 2,
  );
const isAtRest = async () => (await rows()).every(({ state }) => !["queued", "running", "verifying"].includes(state));

beforeAll(async () => {
  box = await startBox({
    repo: checkout,
    walls: {
      model: { prices: { "claude-lab": { input: 1, output: 10 } } },
      sessions: { rest_seconds: 0.1, back_off_seconds: 0.5 },
    },
    settings: { model: "claude-lab", tasks: { parallel: 2, check: "sh check.sh", max_checks: 2 } },
  });
  await hosts.model.reset();
  for (const [name, { steps }] of Object.entries(BACKLOG)) await hosts.model.play({ match: textOf(name), steps });
  await hosts.model.play({ match: "Make it teal", steps: finish(commitFile("teal")) });
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

test("the backlog runs to its end through a warden crash and an engine restart", {
  timeout: BACKLOG_WITHIN_MS,
}, async () => {
  for (const [name, { flags = [], after }] of Object.entries(BACKLOG))
    ids[name] = (
      await reported(box, "task", "add", textOf(name), ...flags, ...(after ? ["--after", ids[after]] : []))
    ).id;
  expect(new Set(Object.values(ids)).size).toBe(20);

  await bothAreHeld("crash-a", "crash-b");
  expect((await rows()).filter(({ state }) => state !== "queued").map(({ id }) => id)).toEqual(["t1", "t2"]);
  (await wardenKiller(box))();
  const sessionCounts = async () => (await rows()).slice(0, 2).map(({ sessionCount }) => sessionCount);
  await waitFor(
    "new sessions",
    async () => (await sessionCounts().catch(() => [0])).every((count) => count > 1),
    300_000,
  );
  await succeeds(box.sh("touch /srv/crashed"));

  await bothAreHeld("restart-a", "restart-b");
  await restart("engine");
  await waitFor("the box", async () => (await box.sh("touch /srv/restarted")).code === 0, 300_000);
  await waitFor("the queue to run out", isAtRest, BACKLOG_WITHIN_MS / 2);
});

test("the parked task sent one request while the others ran, and its answer resumes it with its note", async () => {
  expect((await rows()).find(({ id }) => id === ids.blocked)).toMatchObject({
    state: "waiting",
    question: "Which colour?",
  });
  expect(await requestsWith(textOf("blocked"))).toHaveLength(1);
  expect(await succeeds(box.cli(["report"]))).toContain("Which colour?");

  await succeeds(box.cli(["task", "answer", ids.blocked, "Make it teal"]));
  await succeeds(box.cli(["task", "wait", ids.blocked]));
  expect((await requestsWith("Make it teal"))[0]).toContain("The form is drafted");
});

test("each task ends in the right state", async () => {
  const endings = (await rows()).map(({ id, state, ending, checkResult }) => [
    id,
    state,
    ending?.reason ?? checkResult,
  ]);
  const expected = Object.entries(BACKLOG).map(([name, task]) => [
    ids[name],
    task.state ?? "review",
    task.reason ?? "passed",
  ]);
  expect(endings).toEqual(expected);
  expect((await box.cli(["task", "wait", ids.boastful])).code).toBe(1);
  expect((await requestsWith("one-test-42-failed")).every((body) => body.includes(textOf("boastful")))).toBe(true);
  expect(await requestsWith("one-test-42-failed")).not.toEqual([]);
});

test("no branch holds another task's files, and /workspace is as it was", async () => {
  await waitFor(
    "the last worktree to go",
    async () => (await succeeds(box.sh("git worktree list | wc -l"))) === "1",
    120_000,
  );
  await succeeds(box.cli(["pull"], { cwd: checkout }));
  const branches = Object.fromEntries((await rows()).map(({ id, branch }) => [id, `walledbox-${box.name}/${branch}`]));
  for (const [name, { files }] of Object.entries(BACKLOG))
    expect(git(checkout, "diff", "--name-only", "main", branches[ids[name]]).trim().split("\n"), name).toEqual(files);
  for (const name of ["same-a", "same-b"])
    expect(git(checkout, "show", `${branches[ids[name]]}:shared`).trim()).toBe(name);
  expect(await succeeds(box.sh("git status --porcelain; git rev-parse HEAD"))).toBe(
    git(checkout, "rev-parse", "main").trim(),
  );
});

test("the tasks' costs add up to the ledger's, and no more than two sessions ran at once", async () => {
  const ledger = parseLedger(await engine.box(box.name).gate.readFile(`${PATHS.ledger}/spend.jsonl`));
  const { tasks } = await reported(box, "task", "list", "--all");
  expect(tasks.filter(({ costUsd }) => costUsd > 0)).toHaveLength(20);
  expect(tasks.reduce((sum, { costUsd }) => sum + Math.round(costUsd * 1e6), 0)).toBe(sumMicroUsd(ledger.costs));
  const { costUsd } = tasks.find(({ id }) => id === ids.costly);
  expect([costUsd >= 2, costUsd < 3], `$${costUsd}`).toEqual([true, true]);

  const { sessions } = await reported(box, "sessions", "--all");
  const openAt = (time) => sessions.filter(({ startedAt, endedAt }) => startedAt <= time && time < endedAt).length;
  expect(Math.max(...sessions.map(({ startedAt }) => openAt(startedAt)))).toBe(2);
});
