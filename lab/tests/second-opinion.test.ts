// One task tried by two real agents, and a critic of another agent than the author.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { answer, bash, play, requestsWith } from "../support/agent.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { inspect, launchBrowser, openPage, startDashboard } from "../support/browser.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { succeeds } from "../support/run.ts";

let box: LabBox;
const cli = (...args) => succeeds(box.cli(args, { timeoutMs: 500_000 }));
const json = async (...args) => JSON.parse(await cli(...args, "--json"));
const work = (line) => [bash(`${line}; git add -A; git commit -qm Work; walledbox done Finished`), { text: "Done." }];
const pathsOf = async (text) => [
  ...new Set(
    (await hosts.model.requests()).filter(({ body }) => body.includes(text)).map(({ url }) => url.split("?")[0]),
  ),
];

beforeAll(async () => {
  await hosts.model.reset();
  box = await startBox({
    repo: sampleRepository(),
    walls: { model: { providers: ["openai"] }, sessions: { rest_seconds: 1 } },
    settings: { tasks: { check: "test -e same.txt", critic: "codex", critic_rounds: 1 } },
  });
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

test("box.toml's critic is another agent, sends the work back once, and is part of the cost", async () => {
  await play("on the branch task/t1-", work("echo one >same.txt"));
  await play("> same.txt lacks a second line", work("echo two >>same.txt"));
  await play(
    "# Review the change for t1",
    bash('echo "critic $(id -un) sees $(cat same.txt)"; echo spoilt >/workspace/spoilt'),
    answer({ approve: false, reason: "same.txt lacks a second line" }),
  );
  await play("What a critic last objected to", answer({ approve: false, reason: "It lacks a third." }));
  expect(await cli("task", "add", "Write the file")).toContain("Critic: codex (from box.toml)");

  const task = await json("task", "wait", "t1");
  expect(task.verification.critique).toEqual({
    by: "codex:gpt-6.3-astra",
    verdict: "objected",
    text: "It lacks a third.",
  });
  expect(task.sessions.map(({ isCritic = false, costUsd }) => [isCritic, costUsd > 0])).toEqual(
    [false, true, false, true].map((isCritic) => [isCritic, true]),
  );
  expect(await requestsWith("critic nobody sees one")).not.toEqual([]);
  expect(await pathsOf("# Review the change for t1")).toEqual(["/v1/responses"]);
  expect(await pathsOf("on the branch task/t1-")).toEqual(["/v1/messages"]);
  expect(await succeeds(box.sh(`test ! -e spoilt && git show ${task.branch}:same.txt`))).toMatch(/^one\ntwo/);
  const shown = await cli("task", "show", "t1");
  expect(shown).toContain("still objects, after sending it back once");
});

test("--agents tries a task with each, the review compares them, and accepting one ends the other", async () => {
  await play("on the branch task/t2-", work("echo same >same.txt; echo a >first.txt"));
  await play("on the branch task/t3-", work("echo same >same.txt; seq 3 >second.txt"));
  await play("# Review the change for t2", answer({ approve: true, reason: "It is <b>fine</b>." }));
  await play("# Review the change for t3", { error: { status: 400, type: "invalid_request_error", message: "No." } });
  await cli("task", "add", "Add the export", "--agents", "claude:sonnet,codex", "--critic", "opencode");
  for (const id of ["t2", "t3"]) await cli("task", "wait", id);
  expect([await pathsOf("on the branch task/t2-"), await pathsOf("on the branch task/t3-")]).toEqual([
    ["/v1/messages"],
    ["/v1/responses"],
  ]);

  const { attempts, files } = await json("task", "compare", "t3");
  expect(attempts).toMatchObject([
    { id: "t2", agent: "claude", model: "sonnet", checkResult: "passed", criticVerdict: "approved", added: 2 },
    { id: "t3", agent: "codex", checkResult: "passed", criticVerdict: "unavailable", added: 4 },
  ]);
  expect(files).toMatchObject([
    { path: "first.txt", results: [{ added: 1 }, null] },
    { path: "same.txt", results: [{}, { sameAs: "t2" }] },
    { path: "second.txt", results: [null, { added: 3 }] },
  ]);
  expect(await cli("task", "compare", "t2")).toMatch(/same\.txt +\+1 -0 \(added\) +same as t2/);

  const [dashboard, browser] = await Promise.all([startDashboard(), launchBrowser()]);
  onTestFinished(async () => {
    dashboard.child.kill();
    await browser.close();
  });
  const address = new URL(`/boxes/${box.name}/tasks/t2${dashboard.url.hash}`, dashboard.url);
  const { page, mishaps } = await openPage(browser, address);
  await page.getByRole("cell", { name: "same as t2" }).waitFor();
  await page.getByText("It is <b>fine</b>.").waitFor();
  await page.getByRole("button", { name: "first.txt" }).waitFor();
  expect([...(await inspect(page, "comparison")), ...mishaps]).toEqual([]);
  await page.getByRole("button", { name: "Accept", exact: true }).click();
  await page.getByRole("cell", { name: "rejected (not chosen)" }).waitFor();
  expect((await json("task", "list")).tasks.map(({ state }) => state)).toEqual(["review", "accepted", "rejected"]);
});
