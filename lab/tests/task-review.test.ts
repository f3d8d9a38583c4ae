// What the owner sees on coming back to a queue, and what they can do with one task. The tests follow each other.
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { readTaskList } from "../../src/tasks/cli/read-tasks.ts";
import { addTask, bash, commitFile, finish, hold, waitForLoop, waitForWork } from "../support/agent.ts";
import { engine, printedBy, reported } from "../support/backups.ts";
import { boxNamed, type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository, scratchFolder } from "../support/lab.ts";
import { begin, CLI, run, succeeds } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";

let box: LabBox;
let repo: string;

const held = (name) => bash(hold(name));
const sh = (line) => printedBy(box, line);
const git = (...args) => succeeds(run("git", args, { cwd: repo }));
const rows = async () => (await readTaskList(engine, box.name)).tasks;
const states = async () => Object.fromEntries((await rows()).map(({ id, state }) => [id, state]));
const until = (what, isSo) => waitForWork(box, what, isSo);
const untilState = (id, state) => until(`${id} to be ${state}`, async () => (await states())[id] === state);
const untilHeld = (name) => until(`the session of ${name}`, () => sh(`ls /srv/${name}`));
const changed = async (id) => (await reported(box, "diff", id)).parts.flatMap(({ files }) => files.map((f) => f.path));
const add = (name, steps, ...flags) => addTask(box, name, steps, "--branch", name, ...flags);

function follow(...args) {
  const following = begin(CLI, ["logs", "-f", ...args], { env: box.env });
  onTestFinished(() => void following.child.kill());
  return following;
}

beforeAll(async () => {
  repo = sampleRepository();
  const walls = { sessions: { rest_seconds: 0.1 } };
  box = await startBox({ repo, walls, settings: { tasks: { parallel: 2, check: "true" } } });
  await hosts.model.reset();
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

test("logs -f tells two sessions apart, and follows one task across its sessions", async () => {
  const all = follow();
  await add("left", [
    held("left"),
    bash("echo left-$((1 + 1))"),
    bash("walledbox ask --blocking Which-way"),
    { text: "Asked." },
  ]);
  await add("right", [
    bash(`${commitFile("right")}; echo loose >loose`),
    held("right"),
    bash("echo right-$((2 + 2))"),
    held("end"),
  ]);
  const one = follow("t1");
  await Promise.all([untilHeld("left"), untilHeld("right")]);
  expect((await succeeds(box.cli(["status"]))).match(/^(Agent .*queue|Session .* t[12] )/gm)).toHaveLength(3);
  await sh("touch /srv/left.go /srv/right.go");
  await untilState("t1", "waiting");
  expect((await reported(box, "report")).questions).toMatchObject([{ id: "t1", question: "Which-way" }]);

  await hosts.model.play({ match: "Go-left", steps: finish(commitFile("left")) });
  await succeeds(box.cli(["task", "revise", "t1", "Go-left"]));
  expect((await one.result).code).toBe(0);
  expect(one.output.stdout).toMatch(/began.*left-2.*began.*Write left.*ended/s);
  expect(one.output.stdout).not.toContain("right");
  await until(
    "both sessions' lines",
    () => /\[t2\] +\| right-4/.test(all.output.stdout) && all.output.stdout.includes("Write left"),
  );
  expect(all.output.stdout.match(/\[t1\] +\| left-2/g)).toHaveLength(1);
  // Of two tasks that start side by side, either may be first.
  expect((await reported(box, "sessions")).sessions.map(({ taskId }) => taskId).sort()).toEqual(["t1", "t1", "t2"]);
});

test("diff, pull and undo take one task, and leave the one that is running alone", async () => {
  await add("next", finish(commitFile("next")), "--after", "t1");
  expect(await changed("t2")).toEqual(["loose", "right"]);
  await untilState("t3", "review");
  expect(await changed("t3")).toEqual(["next"]);
  const { task } = await reported(box, "pull", "t1");
  expect(await git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/remotes")).toBe(task.ref);
  await git("merge", task.ref);

  const refused = await box.cli(["undo", "t1"]);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/keep its commits: t3.*has its commits/s)]);
  const { undo } = await reported(box, "undo", "t1", "--yes");
  expect(await states()).toEqual({ t1: "cancelled", t2: "running", t3: "review" });
  expect(await sh("cd /workspace; git diff --name-only HEAD left; git status --porcelain")).toBe("");
  await succeeds(box.cli(["undo", undo, "--yes"]));
  expect(await sh("git -C /workspace show left:left")).toBe("left");

  const running = await reported(box, "undo", "t2", "--yes");
  expect(await sh("ls /var/lib/walledbox/tasks; git -C /workspace diff --name-only HEAD right")).toBe("");
  expect(await sh(`git -C /workspace show ${running.undo.slice(-7)}:loose`)).toBe("loose");
  expect(await states()).toEqual({ t1: "review", t2: "cancelled", t3: "review" });
});

test("on a terminal, run asks whether to queue or to replace", async () => {
  await waitForLoop(box, "the round to end", ({ running }) => !running);
  await hosts.model.play({ match: "[old]", steps: [bash(commitFile("old")), held("old")] });
  expect(await reported(box, "run", "Do [old].")).toMatchObject({ id: "t4", replaced: null });
  await untilHeld("old");
  async function answer(text, keys) {
    const terminal = openTerminal(["run", text, "--box", box.name]);
    await terminal.waitForText("Replace the old task");
    terminal.type(keys);
    return [await terminal.exited, terminal.screen()];
  }
  expect(await answer("Never.", "\x03")).toEqual([130, expect.stringContaining("was not given")]);
  expect(await answer("Later.", "\r")).toEqual([0, expect.stringContaining("Queued t5")]);
  await hosts.model.play({ match: "Do [new]", steps: [bash(commitFile("new")), held("new")] });
  expect(await answer("Do [new].", "\x1b[B\r")).toEqual([0, expect.stringMatching(/task retry t4.*id is t6/s)]);
  await untilHeld("new");
  expect(await changed("t4")).toEqual(["old"]);
  expect((await box.cli(["undo", "t4", "--yes"])).stderr).toContain("cannot be undone alone");
  await succeeds(box.cli(["undo", "t6", "--yes"]));
  expect(await sh("cd /workspace; ls new old")).toBe("old");
  expect(await states()).toMatchObject({ t4: "cancelled", t5: "queued", t6: "cancelled" });
});

test("a stopped box reports, and its records follow their branches through an undo and a restore", async () => {
  await succeeds(box.cli(["stop"]));
  const report = await reported(box, "report");
  expect(report.reviews).toMatchObject(["t3", "t1"].map((id) => ({ id, checkResult: "passed" })));
  const { sessions } = await reported(box, "sessions");
  expect(report.costUsd).toBeCloseTo(
    sessions.reduce((sum, { costUsd }) => sum + costUsd, 0),
    5,
  );
  expect(await succeeds(box.cli(["list"]))).toContain("2 to review, 3 finished, 1 queued");
  expect((await box.cli(["destroy"])).stderr).toContain("its tasks (2 to review");

  const undone = await succeeds(box.cli(["undo", "t3", "--yes"]));
  expect(await changed("t3")).toEqual([]);
  await succeeds(box.cli(["undo", /undo-t3-\w+/.exec(undone)[0], "--yes"]));

  await succeeds(box.cli(["snapshot"]));
  const { tasks } = await reported(box, "undo", sessions[0].id, "--yes");
  expect(tasks).toEqual(["t1", "t3"].map((id) => ({ id, state: "cancelled" })));
  const restored = await reported(box, "restore", "latest", "--path", "/workspace");
  expect(restored.tasks).toEqual(["t1", "t3"].map((id) => ({ id, state: "review" })));
});

test("an imported box has the tasks, and is paused", async () => {
  const [moved, file] = [boxNamed(), join(scratchFolder(), "box.tar")];
  onTestFinished(moved.destroy);
  await succeeds(box.cli(["snapshots", "export", file]));
  expect(await reported(moved, "start", "--from", file)).toMatchObject({
    isPaused: true,
    tasks: { reviews: 2, queued: 1 },
  });
  expect((await reported(moved, "diff", "t3")).parts).toMatchObject([{ files: [{ path: "next" }] }]);
});
