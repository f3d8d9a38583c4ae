// What the owner sends into a box: commits, an identity and tasks. src/push/ and src/identity/ have the many cases.
import { createHash } from "node:crypto";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { git, writeFiles } from "../git.ts";
import { bash, requestsWith, waitForLoop } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { succeeds, walledbox } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";
import { waitFor } from "../support/wait.ts";

const TRAILER = "Written-by: walledbox agent <agent@walledbox.invalid>";
const LAST_COMMIT = "git log -1 --format='%an <%ae>|%(trailers)'";
let box;
let checkout;

function commit(files: Record<string, string>): string {
  writeFiles(checkout, files);
  git(checkout, "add", "--", ...Object.keys(files));
  git(checkout, "commit", "--quiet", "--message=Owner");
  return git(checkout, "rev-parse", "--short=12", "HEAD");
}

beforeAll(async () => {
  checkout = sampleRepository({
    ".githooks/pre-commit": "#!/bin/sh\necho ran >>/root/hook-ran\n",
    ".gitattributes": "*.bin filter=lfs -text\n",
  });
  git(checkout, "config", "core.hooksPath", ".githooks");
  box = await startBox({ repo: checkout, settings: { git: { name: "Ada O'Neil", email: "ada@web.test" } } });
});
afterAll(() => box?.destroy());

test("a push updates an idle box, and the next session is told and commits under the owner's name", async () => {
  const id = createHash("sha256").update("large").digest("hex");
  const stored = `.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`;
  writeFiles(checkout, { [stored]: "large", "draft.txt": "Not committed.\n" });
  const tip = commit({ "a.bin": `version https://git-lfs.github.com/spec/v1\noid sha256:${id}\nsize 5\n` });
  expect(await box.cli(["push"], { cwd: checkout })).toEqual({
    code: 0,
    stdout: `walledbox-owner/main is now at ${tip}. The box's main was fast-forwarded.\n`,
    stderr: expect.stringMatching(/^Sending 1 commit...\nNot sent: uncommitted changes to 1 file /),
  });
  // The hooks are listed first, because Git LFS installs its own when `git status` runs its filter.
  expect(await succeeds(box.sh("ls .githooks; git status --porcelain -uno; ls; cat a.bin"))).toBe(
    "pre-commit\na.bin\nlarge",
  );

  const task = `Sign ${box.name}`;
  const sign = "echo signed >signed; git add signed; git commit -m Sign; git commit --amend --no-edit";
  await hosts.model.play({ match: task, steps: [bash(sign), { text: "Signed." }] });
  expect(await reported(box, "run", task, "--once")).toMatchObject({ commits: [{ subject: "Sign" }] });
  expect((await requestsWith(task))[0]).toContain(`The owner pushed ${tip} to walledbox-owner/main.`);
  expect(await succeeds(box.sh(`cat /root/hook-ran; ${LAST_COMMIT}`))).toBe(
    `ran\nran\nAda O'Neil <ada@web.test>|${TRAILER}`,
  );
});

test("the identity can be changed and removed in a running box", async () => {
  const commitInLoginShell = () => succeeds(box.sh(`bash -lc 'git commit -q --allow-empty -m More'; ${LAST_COMMIT}`));
  await succeeds(box.cli(["config", "set", "git.name", ""]));
  expect(await commitInLoginShell()).toBe(`walledbox agent <ada@web.test>|${TRAILER}`);
  await succeeds(box.cli(["config", "set", "git.email", ""]));
  expect(await commitInLoginShell()).toBe("walledbox agent <agent@walledbox.invalid>|");
});

test("in another project's checkout, a command warns or asks, and push refuses", async () => {
  const cwd = sampleRepository({ "other.txt": "Another project.\n" });
  const both = `You are in ${cwd}, but the only box, "${box.name}", holds another project: ${checkout}.`;
  const task = `Look ${box.name}`;
  await hosts.model.play({ match: task, steps: [{ text: "Seen." }] });
  const terminal = openTerminal(["run", task, "--once"], { cwd, cols: 400 });
  onTestFinished(terminal.close);
  await terminal.waitForText(`${both} Use that box?`);
  terminal.type("\r");
  expect(await terminal.exited).toBe(1);
  expect(await requestsWith(task)).toEqual([]);

  expect(await walledbox(["run", task, "--once"], { cwd })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining(both),
  });
  expect((await walledbox(["sessions"], { cwd: checkout })).stderr).toBe("");
  expect(await box.cli(["push"], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("shares no history"),
  });
});

test("of two runs at once, both are on record and the replacement is reported", async () => {
  const tasks = ["First", "Second"].map((word) => `${word} of two for ${box.name}`);
  await hosts.model.play({ match: `of two for ${box.name}`, steps: [{ hang: true }] });
  const answers = await Promise.all(tasks.map((task) => reported(box, "run", task)));
  const replaced = answers.flatMap((answer) => answer.replaced ?? []);
  expect(replaced).toHaveLength(1);
  const logs = await succeeds(box.cli(["logs"]));
  for (const task of tasks) expect(logs).toContain(`The owner gave a new task: "${task}"`);
  expect(logs).toContain(`It replaces the unfinished task "${replaced[0]}"`);
});

test("while a session runs, the commits arrive and no branch changes", async () => {
  await waitForLoop(box, "a session", ({ running }) => running);
  await waitFor("its request", async () => (await requestsWith(`of two for ${box.name}`)).length > 0);
  git(checkout, "switch", "--quiet", "--create", "later");
  commit({ "later.txt": "Later.\n" });
  expect(await reported(box, "push")).toMatchObject({
    sentCommits: 1,
    branches: [{ name: "later", change: "not-moved", reason: "session" }],
  });
  expect(await succeeds(box.sh("git branch --list later; git show walledbox-owner/later:later.txt"))).toBe("Later.");
  await succeeds(box.cli(["pause"]));
  expect(await reported(box, "push")).toMatchObject({ sentCommits: 0, branches: [{ change: "created" }] });
});

test("a stopped box is refused, with the way on", async () => {
  await succeeds(box.cli(["stop"]));
  expect(await box.cli(["push"])).toMatchObject({ code: 1, stderr: expect.stringContaining("walledbox start") });
});
