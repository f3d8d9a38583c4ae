// The task commands on one box, which is mostly paused so that no task runs. The many cases are in the unit tests.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { bash } from "../support/agent.ts";
import { wardenKiller } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository, scratchFolder } from "../support/lab.ts";
import { begin, CLI, restart, succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

let box: LabBox;
let recurring = "";
const task = (...args) => succeeds(box.cli(["task", ...args]));
const json = async (...args) => JSON.parse(await task(...args, "--json"));
const order = async () => (await json("list", "--state", "queued")).tasks.map(({ id }) => id);

async function refusal(...args) {
  const { code, stderr } = await box.cli(["task", ...args]);
  expect(code, stderr).toBe(1);
  return stderr;
}

function file(text) {
  const path = join(scratchFolder(), "backlog.md");
  writeFileSync(path, text);
  return path;
}

beforeAll(async () => {
  const repo = sampleRepository({ "package.json": '{ "scripts": { "test": "node --test" } }' });
  box = await startBox({ repo, settings: { tasks: { hours: "Mon-Sun", time_zone: "Europe/Berlin" } } });
  await succeeds(box.cli(["pause"]));
  // Its first copy is due while the other tests run.
  recurring = (await json("add", "Update the dependencies", "--every", "1m", "--budget", "2")).id;
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

test("a task is added with its settings, and the owner is told how it will be checked", async () => {
  expect(await task("add", "Fix the login page")).toMatch(/^Queued t\d+: Fix the login page\n.*npm.* test.*guessed/s);
  expect(await task("add", "Write the notes", "--no-check")).toContain("will not be checked");

  const flags = [
    "--branch",
    "fix/x",
    "--base",
    "main",
    "--check",
    "make test",
    "--budget",
    "2.50",
    "--model",
    "sonnet",
  ];
  const env = { TZ: "Asia/Tokyo" };
  const added = await succeeds(
    box.cli(["task", "add", "Fix \x1b[31mx", ...flags, "--until", "2099-01-02 09:00", "--json"], { env }),
  );
  const { id } = JSON.parse(added);
  expect(await json("show", id.slice(1))).toMatchObject({
    ...{ id, state: "queued", branch: "fix/x", base: "main", check: "make test", model: "sonnet" },
    limits: { budgetUsd: 2.5, until: "2099-01-02T00:00:00.000Z" },
  });
  expect(await task("show", id)).toMatch(/Fix \\x1b\[31mx.*\$2\.50.*make test/s);
  expect(await succeeds(box.cli(["logs"]))).toContain(`The owner added ${id}.`);

  expect(await refusal("add", "Again", "--branch", "fix/x")).toContain(`task ${id} has the branch`);
  expect(await refusal("add", "On main", "--branch", "main")).toContain("default branch");
  expect(await refusal("add", "From nowhere", "--base", "nowhere")).toContain("walledbox push");
});

test("a checklist becomes tasks, which can be moved, edited, cancelled and retried", async () => {
  const { ids } = await json(
    "add",
    "--each",
    file("# Plan\n- [ ] One\n  in detail\n- [x] Done\n- [ ] Two\n- [ ] Three\n"),
  );
  const [one, two, three] = ids;
  expect([ids.length, (await json("show", one)).text]).toEqual([3, "One\nin detail"]);

  await task("move", three, "--first");
  await task("move", two, "--after", three);
  expect((await order()).slice(0, 2)).toEqual([three, two]);

  await task("edit", two, "--after", one, "--max-sessions", "3");
  expect(await refusal("edit", one, "--after", two)).toContain("builds on");
  await succeeds(box.cli(["task", "edit", two], { env: { VISUAL: "sed -i s/Two/Second/" } }));
  expect(await json("show", two)).toMatchObject({ title: "Second", after: one, limits: { maxSessions: 3 } });

  expect(await refusal("cancel", one, "t999")).toContain("There is no task t999");
  expect((await json("cancel", one, two)).tasks).toMatchObject(Array(2).fill({ state: "cancelled" }));
  expect((await json("retry", two, one, "--budget", "1")).tasks).toMatchObject(
    Array(2).fill({ state: "queued", limits: { budgetUsd: 1 } }),
  );

  expect(await refusal("add", "--each", file("- [ ] More\n".repeat(2000)))).toContain("at most 2000 unfinished tasks");
  expect(await task("list")).not.toContain("More");
});

test("a recurring task queues a copy, and a cron line is read in its time zone", async () => {
  const { nextAt } = await json("add", "Tidy up", "--cron", "0 9 * * *", "--time-zone", "Asia/Tokyo");
  expect(nextAt).toMatch(/T00:00:00.000Z$/);
  const copies = async () => (await json("list")).tasks.filter(({ source }) => source.task === recurring);
  await waitFor("a copy", async () => (await copies()).length, 120_000);
  expect(await copies()).toMatchObject([{ state: "queued", limits: { budgetUsd: 2 } }]);
});

test("wait outlasts a crash of the warden and a restart of the engine", async () => {
  const { id } = await json("add", "Wait for me");
  const waiting = begin(CLI, ["task", "wait", id, "--box", box.name]);
  await waitFor("wait to begin", () => waiting.output.stderr.includes(`Waiting for ${id}, which is queued`));
  (await wardenKiller(box))();
  await waitFor("the warden", () => task("move", id, "--last"), 120_000);
  await restart("engine");
  await waitFor("the warden", () => task("cancel", id), 120_000);
  expect(await waiting.result).toMatchObject({ code: 1, stdout: expect.stringContaining("cancelled") });
});

test("a task that asks is answered, passes its check, and is accepted", async () => {
  await task("cancel", recurring);
  await task("cancel", ...(await order()));
  const play = (match, line) => hosts.model.play({ match, steps: [bash(line), { text: "Over." }] });
  await play("Add a CSV export", "walledbox ask --blocking 'Commas or semicolons?'");
  await play(
    "Use commas",
    "echo a,b >export.csv; git add .; git commit -qm Export; walledbox done 'Added the export.'",
  );
  const { id } = await json("add", "Add a CSV export", "--check", "test -s export.csv", "--budget", "5");
  const waiting = begin(CLI, ["task", "wait", id, "--box", box.name]);
  await succeeds(box.cli(["resume"]));
  await waitFor("the question", () => waiting.output.stderr.includes("Commas or semicolons?"), 180_000);
  await task("answer", id, "Use commas.");
  expect(await waiting.result).toMatchObject({ code: 0, stdout: expect.stringContaining("check passed") });
  expect(await task("show", id)).toMatch(
    /Check +passed.*Sessions:.*semicolons.*Use commas.*Added the export.*task accept/s,
  );
  expect((await json("accept", id)).tasks).toMatchObject([{ state: "accepted" }]);
  await succeeds(box.cli(["pause"]));
});

test("a stopped box still lists and shows its tasks, and wait fails with the cause", async () => {
  const { id } = await json("add", "Later");
  await succeeds(box.cli(["stop"]));
  expect(await task("list")).toMatch(/Fix the login page.*held, because the box is stopped/s);
  expect(await task("show", id)).toContain("queued");
  expect(await box.cli(["task", "wait", id])).toMatchObject({ code: 1, stderr: expect.stringContaining("is stopped") });
});
