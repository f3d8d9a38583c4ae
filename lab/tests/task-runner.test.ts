// The runner and the loop, with the real Claude Code. The 20-task backlog is in backlog.test.ts.
import { afterAll, beforeAll, expect, test } from "vitest";
import { readTaskList } from "../../src/tasks/cli/read-tasks.ts";
import { git } from "../git.ts";
import { addTask, bash, commitFile, finish, requestsWith, waitForLoop, waitForWork } from "../support/agent.ts";
import { engine, printedBy, reported, wardenKiller } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { succeeds } from "../support/run.ts";
import { avoidMidnight } from "../support/wait.ts";

const checkout = sampleRepository({ "check.sh": "if [ -e broken ]; then echo test-$((6 * 7))-failed; exit 1; fi\n" });
let box: LabBox;

/** Each session leaves a line in /srv/NAME, and stays until the test lets it go on. */
const held = (name) => bash(`echo $$ >>/srv/${name}; until [ -e /srv/${name}.go ]; do sleep 0.2; done`);
const sh = (line) => printedBy(box, line);
const list = () => readTaskList(engine, box.name);
const row = async (id) => (await list()).tasks.find((each) => each.id === id);

const until = (what, isSo) => waitForWork(box, what, isSo);
const untilState = (id, state) => until(`${id} to be ${state}`, async () => (await row(id)).state === state);
const untilHeld = (name, times) =>
  until(`session ${times} of ${name}`, async () => (await sh(`wc -l </srv/${name}`)) === String(times));

beforeAll(async () => {
  await avoidMidnight(10);
  box = await startBox({
    repo: checkout,
    walls: { sessions: { rest_seconds: 0.1, back_off_seconds: 0.5 } },
    settings: { tasks: { parallel: 2, check: "sh check.sh" } },
  });
  await hosts.model.reset();
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

test("a failed check sends the work back, and the next task builds on the commit that passed", async () => {
  const first = await addTask(box, "first", finish(commitFile("broken")));
  await hosts.model.play({ match: "test-42-failed", steps: finish(`git rm -q broken; ${commitFile("mended")}`) });
  const second = await addTask(box, "second", finish(commitFile("second")), "--after", first);
  await untilState(second, "review");
  expect(await row(first)).toMatchObject({ state: "review", checkResult: "passed", sessionCount: 2 });
  expect(await sh(`git -C /workspace diff --name-only HEAD ${(await row(second)).branch}`)).toBe("mended\nsecond");
  expect((await requestsWith("[second]")).join()).not.toContain("[first]");

  await waitForLoop(box, "the round to end", ({ running, queue }) => !running && !queue);
  expect(await sh("git -C /workspace worktree list | wc -l")).toBe("1");
});

test("a task gives way to run, a pause and a crash, and none of them counts against it", async () => {
  const id = await addTask(box, "patient", [held("patient"), ...finish(commitFile("patient"))], "--max-sessions", "1");
  await untilHeld("patient", 1);
  expect((await reported(box, "status")).loop.state).toBe("working");

  await hosts.model.play({ match: "[by-run]", steps: [held("by-run"), ...finish("true")] });
  await succeeds(box.cli(["run", "Do [by-run]."]));
  await untilHeld("by-run", 1);
  expect(await list()).toMatchObject({ heldBecause: "the task of `run` has the box" });
  expect(await row(id)).toMatchObject({ state: "queued" });
  await succeeds(box.cli(["task", "cancel", (await list()).tasks.at(-1).id]));

  await untilHeld("patient", 2);
  await succeeds(box.cli(["pause"]));
  await until("the reason", async () => (await list()).heldBecause === "the agent is paused");
  await succeeds(box.cli(["resume"]));

  await untilHeld("patient", 3);
  (await wardenKiller(box))();
  await untilHeld("patient", 4);
  expect(await sh("for pid in $(cat /srv/patient); do test -e /proc/$pid && echo alive; done")).toBe("alive");
  await sh("touch /srv/patient.go");
  await untilState(id, "review");
  const { sessions } = await reported(box, "sessions");
  const outcomes = sessions.filter(({ task }) => task.includes("[patient]")).map(({ outcome }) => outcome);
  expect(outcomes).toEqual(["interrupted", "interrupted", "interrupted", "success"]);
});

test("a task of run that was replaced stays on record, and is given to the loop again when it is retried", async () => {
  await hosts.model.play({ match: "[replacement]", steps: finish("true") });
  const { id } = (await list()).tasks.at(-1);
  await succeeds(box.cli(["task", "retry", id]));
  await untilHeld("by-run", 2);
  await succeeds(box.cli(["run", "Do [replacement]."]));
  await untilState((await list()).tasks.at(-1).id, "review");
  expect(await row(id)).toMatchObject({ state: "cancelled", ending: { reason: "replaced" } });

  await sh("touch /srv/by-run.go");
  await succeeds(box.cli(["task", "retry", id]));
  await untilState(id, "review");
  expect(await row(id)).toMatchObject({ checkResult: "not-checked", summary: "Finished", sessionCount: 3 });
  expect((await row(id)).costUsd).toBeGreaterThan(0);
});

test("a task that gets nowhere fails with its work kept, and takes only its dependents with it", async () => {
  const idle = await addTask(box, "idle", [bash("echo draft >draft"), { text: "I looked around." }]);
  const dependent = await addTask(box, "dependent", finish("true"), "--after", idle);
  const other = await addTask(box, "other", finish(commitFile("other")));
  await untilState(dependent, "failed");
  await untilState(other, "review");
  expect(await row(idle)).toMatchObject({ ending: { reason: "no-progress" }, sessionCount: 3 });
  expect(await row(dependent)).toMatchObject({ ending: { reason: "dependency" }, sessionCount: 0 });
  expect(await sh(`git -C /workspace show ${(await row(idle)).branch}:draft`)).toBe("draft");
  expect((await requestsWith("[idle]")).at(-1)).toContain("> I looked around.");

  await hosts.model.play({ match: "[idle]", steps: finish("test -e draft || exit") });
  await succeeds(box.cli(["task", "retry", idle]));
  await untilState(dependent, "review");
});

test("push, stop and restore work during a round, and the task carries on with its uncommitted work", async () => {
  const steps = [bash("test -e kept || echo $$ >kept"), held("steady"), ...finish("git add kept; git commit -qm Keep")];
  const id = await addTask(box, "steady", steps);
  await untilHeld("steady", 1);
  const kept = await sh(`cat /var/lib/walledbox/tasks/${id}/kept`);

  git(checkout, "commit", "--allow-empty", "-m", "From the owner");
  await succeeds(box.cli(["push"], { cwd: checkout }));
  expect(await sh("git -C /workspace log -1 --format=%s")).toBe("From the owner");

  await succeeds(box.cli(["stop"]));
  expect((await reported(box, "sessions")).sessions.at(-1)).toMatchObject({ endedAt: expect.any(String) });
  await succeeds(box.cli(["start"]));
  await untilHeld("steady", 2);

  const snapshot = await reported(box, "snapshot");
  await succeeds(box.cli(["restore", snapshot.id, "--yes"]));
  await untilHeld("steady", 3);
  await sh("touch /srv/steady.go");
  await untilState(id, "review");
  expect(await sh(`git -C /workspace show ${(await row(id)).branch}:kept`)).toBe(kept);

  const spentUsd = (await reported(box, "status")).logins.spend.usd;
  expect((await list()).tasks.reduce((sum, { costUsd }) => sum + costUsd, 0)).toBeCloseTo(spentUsd, 6);
});
