// A wave on a GitHub that is awkward in the ways that the real one is.
import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { answer, bash } from "../support/agent.ts";
import { startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const LONG = { timeout: 600_000 };
const REPOSITORY = `team-${randomBytes(3).toString("hex")}/busy`;
const TOKEN = `github_pat_made_up_${randomBytes(12).toString("hex")}`;

// The heartbeat, which writes under /git/, may meet a limit too.
const refused = async () => (await hosts.github.refusedByRateLimit()).filter((line) => !line.includes("/git/"));
const addIssue = (login, author_association, body = "") =>
  hosts.github.addIssue(REPOSITORY, { title: `From ${login}`, user: { login }, author_association, body });

test("a wave reads long pages, takes a private member's issue, and waits out rate limits", LONG, async () => {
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
    steps: [bash("touch fix; git add fix; git commit -qm Fix"), ...answer({ summary: "Done." })],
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
  const [fix, review] = JSON.parse(await succeeds(box.cli(["sessions", "--json"]))).sessions;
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
