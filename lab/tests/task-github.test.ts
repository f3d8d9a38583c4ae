// Steering from GitHub, with the real Claude Code, git and gh. The many cases are in src/tasks/github.
import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { readTask, readTaskList } from "../../src/tasks/cli/read-tasks.ts";
import { bash, requestsWith } from "../support/agent.ts";
import { engine, wardenKiller } from "../support/backups.ts";
import { startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const REPOSITORY = `team-${randomBytes(3).toString("hex")}/steered`;
const TOKEN = `github_pat_made_up_${randomBytes(12).toString("hex")}`;

const act = (number, login, ...what) => hosts.github.act(REPOSITORY, number, login, ...what);
const thread = async (number) => (await hosts.github.repository(REPOSITORY)).issues[number - 1];
const calls = async () =>
  (await hosts.github.requests()).filter(
    ({ headers, status }) => headers["user-agent"] === "walledbox-tasks" && status,
  );
const work = (file) => [
  bash(`echo ${file} >${file}; git add ${file}; git commit -qm 'Write ${file}'; walledbox done 'Wrote ${file}.'`),
  { text: "Finished." },
];

test("a labelled issue becomes a pull request, is revised after a comment, and is accepted on merge", async () => {
  const settings = { permissions: { colleague: "write" }, labels: ["walledbox"] };
  await hosts.github.addRepository(REPOSITORY, { "README.md": "# Steered\n" }, settings);
  await hosts.github.grant(TOKEN, { repositories: [REPOSITORY] });
  await succeeds(walledbox(["login", "github", "--repo", REPOSITORY], { input: TOKEN }));
  onTestFinished(() => walledbox(["logout", "github", "--repo", REPOSITORY]));
  await hosts.github.reset();
  const url = `https://github.com/${REPOSITORY}`;
  const box = await startBox({
    repo: `${url}.git`,
    walls: { repository: { url, task_label: "walledbox" }, sessions: { rest_seconds: 0.1 } },
    settings: { tasks: { check: "test -e first", github_poll_seconds: 1 } },
  });
  onTestFinished(box.destroy);
  onTestFinished(() => Promise.all([hosts.github.reset(), hosts.model.reset()]));

  const rows = async () => (await readTaskList(engine, box.name)).tasks;
  const until = (what, isSo) =>
    waitFor(what, isSo, 150_000).catch(async (error) => {
      const logs = (await box.cli(["logs", "-n", "40"])).stdout;
      throw new Error(`${error.message}\n${JSON.stringify(await rows())}\n${logs}`);
    });
  /** The second 304 in a row comes only after all that changed before has been read. */
  async function untilIdle() {
    await hosts.github.reset();
    const isIdle = async () => `${(await calls()).slice(-2).map(({ status }) => status)}` === "304,304";
    await until("idle polls to get 304", isIdle);
  }

  await hosts.model.play({ match: "[the-issue]", steps: work("first") });
  await hosts.model.play({ match: "[the-review]", steps: work("second") });
  await until("the first poll", async () => (await calls()).length > 0);
  for (const title of ["For a stranger", "For the box", "Write a file"])
    await hosts.github.addIssue(REPOSITORY, { title, body: "[the-issue]", user: { login: "lab" } });
  await act(1, "stranger", "addLabels", ["walledbox"]);
  await act(3, "lab", "addLabels", ["walledbox"]);
  await until("the pull request", async () => (await rows())[0]?.pullRequest);
  expect((await thread(4)).body).toMatch(
    /for the task t1\.\n\nCloses #3\n.*Wrote first\..*Passed.*test -e first.*\$\d/s,
  );

  await act(4, "stranger", "comment", "[unwanted] from a stranger");
  await succeeds(box.sh("gh pr comment 4 --body '[unwanted] from the box'"));
  await succeeds(box.sh("gh pr review 4 --request-changes --body '[unwanted] review from the box'"));
  for (const line of ["gh issue edit 2 --add-label walledbox", "gh pr close 4"])
    expect((await box.sh(line)).stderr).toContain("only people may");
  await untilIdle();
  expect(await rows()).toMatchObject([{ state: "review", sessionCount: 1, source: { number: 3 } }]);
  expect([(await thread(2)).labels, (await thread(4)).state]).toEqual([[], "OPEN"]);

  const killWarden = await wardenKiller(box);
  await act(4, "colleague", "review", "REQUEST_CHANGES", "[the-review]", [{ path: "first", line: 1, body: "More." }]);
  await killWarden();
  const updates = async () => (await thread(4)).comments.filter(({ body }) => body.includes("Updated to"));
  await until("the update of the pull request", async () => (await updates()).length > 0);
  await act(4, "lab", "merge");
  await until("the task to be accepted", async () => (await rows())[0].state === "accepted");

  const task = await readTask(engine, box.name, "t1");
  expect(task.messages.filter(({ type }) => type !== "note")).toMatchObject([
    { type: "comment", text: expect.stringContaining('In "first", line 1:') },
  ]);
  const { refs, issues } = await hosts.github.repository(REPOSITORY);
  expect(refs[`refs/heads/${task.branch}`]).toBe(task.verification.commit);
  expect([issues.length, (await updates()).length, (await rows()).length]).toEqual([4, 1, 1]);
  expect(await requestsWith("[unwanted]")).toEqual([]);
  expect(await succeeds(box.cli(["logs", "-n", "200"]))).toContain(`open pull request "Write a file"`);
});
