// A wave on a GitHub that is awkward in the ways that the real one is.
import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { answer, bash, play, requestsWith } from "../support/agent.ts";
import { reported, wardenKiller } from "../support/backups.ts";
import { startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const REPOSITORY = `team-${randomBytes(3).toString("hex")}/busy`;
const TOKEN = `github_pat_made_up_${randomBytes(12).toString("hex")}`;

// The heartbeat, which writes under /git/, may meet a limit too.
const refused = async () => (await hosts.github.refusedByRateLimit()).filter((line) => !line.includes("/git/"));
const addIssue = (login, author_association, body = "") =>
  hosts.github.addIssue(REPOSITORY, { title: `From ${login}`, user: { login }, author_association, body });

test("a wave reads long pages, takes a private member's issue, and waits out rate limits", async () => {
  await hosts.github.addRepository(REPOSITORY, { "README.md": "# Busy\n" }, { permissions: { private: "write" } });
  await hosts.github.grant(TOKEN, { repositories: [REPOSITORY] });
  await succeeds(walledbox(["login", "github", "--repo", REPOSITORY], { input: TOKEN }));
  onTestFinished(() => walledbox(["logout", "github", "--repo", REPOSITORY]));
  const box = await startBox({ repo: `https://github.com/${REPOSITORY}.git` });
  onTestFinished(box.destroy);
  onTestFinished(() => Promise.all([hosts.github.reset(), hosts.model.reset()]));

  await addIssue("private", "CONTRIBUTOR");
  await addIssue("stranger", "CONTRIBUTOR");
  await addIssue("helper[bot]", "NONE");
  // Each of these characters takes four bytes, so the first page is about 3 MiB.
  for (let count = 0; count < 100; count++) await addIssue("stranger", "NONE", "🐛".repeat(9000));
  await hosts.model.play({
    match: "# Resolve issue 1",
    steps: [bash("touch fix; git add fix; git commit -qm Fix; walledbox done Done."), { text: "Done." }],
  });
  await hosts.model.play({ match: "# Review the change", steps: answer({ approve: true, reason: "Sound." }) });

  await hosts.github.reset();
  await hosts.github.setRateLimit({ from: `GET /repos/${REPOSITORY}/issues`, seconds: 3, kind: "hourly" });
  const wave = box.cli(["wave", "1", "2", "3", "--test", "true", "--json"], { timeoutMs: 400_000 });
  const isPastFirstLimit = async () => (await hosts.github.requests()).some(({ url }) => url.includes("page=2"));
  await Promise.race([waitFor("the second page of issues", isPastFirstLimit, 200_000), succeeds(wave)]);
  expect(await refused()).toEqual([`GET /repos/${REPOSITORY}/issues`]);
  await hosts.github.setRateLimit({ from: `POST /repos/${REPOSITORY}/pulls`, seconds: 4, kind: "secondary" });

  const report = JSON.parse(await succeeds(wave));
  const [fix, review] = (await reported(box, "sessions")).sessions;
  expect(fix.commits).toMatchObject([{ subject: "Fix" }]);
  expect(Math.min(fix.costUsd, review.costUsd)).toBeGreaterThan(0);
  expect(fix.costUsd + review.costUsd).toBeCloseTo(report.costUsd, 6);
  expect(report).toMatchObject({
    issues: [{ issue: 1, pullRequest: 104 }],
    notTaken: [{ number: 2 }, { number: 3 }],
  });
  expect(await refused()).toEqual([`POST /repos/${REPOSITORY}/pulls`]);
  expect((await wave).stderr).toContain("GitHub's rate limit to pass");
});

test("a wave's tasks outlast a crash and the critic's outage, and are cancelled with it", async () => {
  const repository = `team-${randomBytes(3).toString("hex")}/calm`;
  await hosts.github.addRepository(repository, {
    "README.md": "# Calm\n",
    ".gitignore": "cache/\n",
    ".gitattributes": "fix filter=lfs -text\n",
  });
  await hosts.github.grant(TOKEN, { repositories: [repository] });
  await succeeds(walledbox(["login", "github", "--repo", repository], { input: TOKEN }));
  onTestFinished(() => walledbox(["logout", "github", "--repo", repository]));
  const box = await startBox({
    repo: `https://github.com/${repository}.git`,
    walls: { limits: { cpus: 2, memory: "4 GiB" }, sessions: { back_off_seconds: 0.1 } },
    settings: { project: { on_create: ['echo "$GREETING" >installed'], env: { GREETING: "hello" } } },
  });
  onTestFinished(box.destroy);
  onTestFinished(() => Promise.all([hosts.github.reset(), hosts.model.reset()]));
  const json = async (...args) => JSON.parse((await box.cli([...args, "--json"], { timeoutMs: 400_000 })).stdout);
  const finish = (line) => [bash(`${line}; walledbox done Done.`), { text: "Done." }];
  for (const number of [1, 2, 3])
    await hosts.github.addIssue(repository, { title: `Issue ${number}`, author_association: "OWNER", body: "" });

  await play("# Resolve issue 1", { hang: true });
  await play("# Resolve issue 2", bash("walledbox ask --blocking 'Which one?'"), { text: "Asked." });
  await play("# Resolve issue 3", { hang: true });
  const kill = await wardenKiller(box);
  const check = "(setsid sleep 7654 &); grep hello installed && cat fix";
  const wave = json("wave", "1", "2", "--test", check);
  await waitFor("the first developer", async () => (await requestsWith("# Resolve issue 1")).length > 0, 200_000);
  // The first try passes only in the worktree, thanks to an ignored file.
  await play("# Resolve issue 1", finish("mkdir cache; echo fixed >cache/fix; ln -s cache/fix fix"));
  await play("lacks these ignored files of the worktree: cache/", finish("rm fix; echo fixed >fix"));
  const limit = { status: 429, type: "rate_limit_error", message: "Limit", headers: { "x-should-retry": "false" } };
  await play("# Review the change", { error: limit, times: 4 }, answer({ approve: true, reason: "Sound." }));
  kill();

  const [fixed, asked] = (await wave).issues;
  expect(fixed).toMatchObject({ task: "t1", passed: true, tries: 2, testOutput: "hello\nfixed", pullRequest: 4 });
  expect(asked).toMatchObject({ task: "t2", passed: false, reason: expect.stringContaining("Which one?") });
  expect(await succeeds(box.sh(`git diff --name-only main ${fixed.branch}; ! pgrep -x sleep -a | grep 7654`))).toBe(
    "fix",
  );

  expect((await hosts.github.repository(repository)).lfsObjects).toHaveLength(1);

  await json("wave", "3", "--test", "true", "--detach");
  await waitFor("the third developer", async () => (await requestsWith("# Resolve issue 3")).length > 0, 200_000);
  await json("wave", "--cancel");
  const { tasks } = await json("task", "list", "--all");
  expect(tasks.map(({ id, state }) => `${id} ${state}`).sort()).toEqual(["t1 review", "t2 waiting", "t3 cancelled"]);
  expect(await json("wave", "--show")).toMatchObject({ state: "cancelled" });

  await play("# Resolve issue 2", finish("echo late >fix"));
  await json("task", "revise", "t2", "The first.");
  const pulls = async () => (await hosts.github.repository(repository)).issues.filter(({ head }) => head);
  await waitFor("the pull request of the task that was answered", async () => (await pulls()).length === 2, 200_000);
  expect((await pulls())[0].body).toMatch(/Closes #1\n\nDone\.\n\n## Tests\n/);
});
