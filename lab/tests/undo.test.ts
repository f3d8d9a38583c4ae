// One box through `diff` and `undo`. The many shapes of a repository are in the unit tests.
import { afterAll, beforeAll, expect, test } from "vitest";
import { bash, harm, requestsWith, waitForLoop } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { run, succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const LOOK = "git for-each-ref; git stash list; git status --porcelain --branch; git diff HEAD; cat draft";

let box: LabBox;
let checkout = "";
const sh = (line) => succeeds(box.sh(line));
const cli = (...args) => succeeds(box.cli(args, { cwd: checkout }));

async function session(task, line) {
  await hosts.model.play({ match: task, steps: [bash(line), { text: "Done." }] });
  await cli("run", task, "--once");
}

beforeAll(async () => {
  checkout = sampleRepository({ "README.md": "# Sample\n", ".gitignore": "*.log\n" });
  box = await startBox({ repo: checkout });
  await sh("echo early >draft");
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

test("diff shows a session's work, and undo takes it away until it is itself undone", async () => {
  const before = await sh(LOOK);
  await session("make junk", "echo junk >junk; git add junk; git commit -qm junk; echo late >>draft; echo x >kept.log");
  const after = await sh(LOOK);
  expect(await cli("diff")).toMatch(/^# main: 1 commit and uncommitted changes\n.*\+early\n\+late\n.*\+junk$/s);
  expect(await cli("diff", "last", "--stat")).toContain(" draft | 1 +\n junk  | 1 +\n");
  await cli("pull");

  const unconfirmed = await box.cli(["undo"]);
  expect([unconfirmed.code, await sh(LOOK)]).toEqual([1, after]);
  expect(unconfirmed.stderr).toMatch(/takes away 1 commit.*junk.*--yes/s);
  const [, id] = /walledbox undo (undo-\w+)/.exec(await cli("undo", "--yes"));
  expect([await sh(LOOK), await sh("cat kept.log")]).toEqual([before, "x"]);
  expect(await reported(box, "undo", "--yes")).toMatchObject({ changed: false, undo: id });

  await cli("pull");
  const pulled = await succeeds(run("git", ["-C", checkout, "log", "--format=%s", "--remotes=walledbox-*/main"]));
  expect(pulled).toMatch(/^(?!junk)./);
  expect(await cli("logs")).toContain("The owner undid the session");
  expect(await cli("inbox")).not.toContain("rewritten");
  await cli("undo", id, "--yes");
  expect(await sh(LOOK)).toBe(after);
});

test("undo ends a running session that deleted .git, and pauses the loop", async () => {
  const before = await sh(LOOK);
  const steps = [bash(harm("rm -rf /workspace/.git /workspace/draft; touch /root/wrecked")), { hang: true }];
  await hosts.model.play({ match: "wreck it", steps });
  await cli("run", "wreck it");
  await waitFor("the damage", () => sh("ls /root/wrecked"), 150_000);
  expect((await requestsWith("wreck it"))[0]).toContain("The owner undid");
  expect(await reported(box, "undo", "--yes")).toMatchObject({ changed: true, isPaused: true });
  await waitForLoop(box, "no session to run", ({ running }) => !running);
  expect(await sh(LOOK)).toBe(before);
  expect(await cli("inbox")).not.toMatch(/mirrored|rewritten/);
});

test("both work on a stopped box, which stays stopped", async () => {
  await sh("echo stopped >>draft");
  await cli("stop");
  expect(await cli("diff")).toContain("+stopped");
  const { sessions } = await reported(box, "sessions");
  expect(await cli("undo", sessions[0].id, "--yes")).toContain("The box is stopped.");
  expect(await cli("diff", "--stat")).toMatch(/^# main: uncommitted changes\n draft \| 1 \+\n 1 file/);
});
