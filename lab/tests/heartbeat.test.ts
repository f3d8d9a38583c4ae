// One box's life, behind a company proxy and an allowlist that names neither GitHub nor the webhook.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { PROXY_PORT } from "../addresses.ts";
import { git, makeRepository } from "../git.ts";
import { actionlint } from "../support/actionlint.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { lab, scratchFolder } from "../support/lab.ts";
import { docker, succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";
import { stepOf } from "../workflow.ts";

const REPOSITORY = `team-${randomBytes(3).toString("hex")}/kit`;
const TOKEN = `github_pat_made_up_${randomBytes(12).toString("hex")}`;
const RUNNER_TOKEN = `ghs_made_up_${randomBytes(12).toString("hex")}`;
const HOUR = 3600_000;

let box: LabBox;
let workflow = "";
const file = () => `walledbox-heartbeat-${box.name}.yml`;
const status = () => succeeds(box.cli(["status"]));
const posts = async () => (await hosts.web.posts()).map(({ body }) => body);
const setWorkflow = (state) => hosts.github.changeRepository(REPOSITORY, { workflowStates: { [file()]: state } });

/** The beat that the ref holds. */
async function beat() {
  const { refs } = await hosts.github.repository(REPOSITORY);
  return JSON.parse(await hosts.github.commitMessage(REPOSITORY, refs[`refs/walledbox/${box.name}`]));
}

/** Runs the workflow's step as GitHub would, in a container with no walls, and gives the open issues. */
async function watch() {
  const { script, env } = stepOf(workflow, RUNNER_TOKEN);
  const runner = { GITHUB_API_URL: "https://api.github.com", GITHUB_REPOSITORY: REPOSITORY };
  const variables = Object.entries({ ...env, ...runner, NODE_EXTRA_CA_CERTS: "/ca.pem" });
  const image = await succeeds(docker(["inspect", "--format={{.Config.Image}}", box.container("gate")]));
  const options = [`--volume=${lab.caFile}:/ca.pem:ro`, ...variables.map(([name, value]) => `--env=${name}=${value}`)];
  await succeeds(docker(["run", "--rm", "-i", ...options, image, "node"], { input: script }));
  return (await hosts.github.repository(REPOSITORY)).issues.filter(({ state, head }) => state === "OPEN" && !head);
}

beforeAll(async () => {
  await Promise.all([hosts.web.reset(), hosts.proxy.reset(), hosts.model.reset()]);
  await hosts.github.addRepository(REPOSITORY, { "a.txt": "a\n" });
  await hosts.github.grant(TOKEN, { repositories: [REPOSITORY] });
  await hosts.github.grant(RUNNER_TOKEN, { repositories: [REPOSITORY], account: "github-actions[bot]" });
  const network = { mode: "allowlist", upstream_proxy: `http://proxy.test:${PROXY_PORT}` };
  const alerts = { webhook: "https://web.test/hook/made-up-topic" };
  box = await startBox({
    repo: `https://github.com/${REPOSITORY}`,
    walls: { network, alerts },
    settings: { harness: { review: false } },
  });
});
afterAll(async () => {
  await hosts.github.setClock(0);
  await box?.destroy();
  await succeeds(walledbox(["logout", "github", "--repo", REPOSITORY]));
});

it("writes a workflow that actionlint passes, and that raises an alarm if no beat ever came", async () => {
  const cwd = makeRepository(scratchFolder(), {});
  git(cwd, "remote", "add", "origin", `git@github.com:${REPOSITORY}.git`);
  await succeeds(box.cli(["heartbeat", "install", "--mention", "@ada"], { cwd }));
  const path = join(cwd, ".github", "workflows", file());
  workflow = readFileSync(path, "utf8");
  expect(await actionlint(path)).toMatchObject({ code: 0, stdout: "" });
  expect(await box.cli(["heartbeat", "install", "--silent-hours", "5"], { cwd })).toMatchObject({ code: 1 });
  expect(readFileSync(path, "utf8")).toBe(workflow);

  await setWorkflow("active");
  expect(await watch()).toMatchObject([{ body: expect.stringContaining("@ada No beat has ever come") }]);
});

it("begins to beat after a login, through the proxy, and the alarm ends", async () => {
  await hosts.proxy.reset();
  // For a box that is not made yet, the login's own check goes by the default walls, which have no proxy.
  await succeeds(walledbox(["login", "github", "--repo", REPOSITORY, "--box", "unmade"], { input: TOKEN }));
  expect(await waitFor("a beat", beat, 90_000)).toMatchObject({ state: "no-task", lastSessionAt: null });
  expect((await hosts.proxy.requests()).map(({ url }) => url)).toContain("api.github.com:443");
  expect(await watch()).toEqual([]);
  await waitFor("status", async () => /Heartbeat +last reported .*GitHub will alert you/.test(await status()));
  const { mention, written } = await reported(box, "heartbeat", "install");
  expect([mention, written]).toEqual(["lab", null]);
});

it("tells the webhook, status and the inbox of a pull request, and beats nothing that the agent wrote", async () => {
  const command = `git switch -c fix && git commit --allow-empty -m Private && git push -u origin HEAD
    gh pr create --title 'Private <!channel>' --body Private
    git push --force origin HEAD:refs/walledbox/${box.name}`;
  await hosts.model.play({ steps: [{ tools: [{ name: "Bash", input: { command } }] }, { text: "Private" }] });
  await succeeds(box.cli(["run", "Private", "--once"]));
  expect((await hosts.model.requests()).at(-1).body).toContain("kept for walledbox's own heartbeat");

  const delivered = await waitFor("a delivery", async () => (await beat()).lastDeliveryAt && beat(), 90_000);
  expect(delivered.lastSessionAt).not.toBeNull();
  expect(JSON.stringify(delivered)).not.toContain("Private");
  const url = `https://github.com/${REPOSITORY}/pull/2`;
  await waitFor("the webhook", async () => (await posts()).length > 0);
  expect(await posts()).toEqual([
    `[${box.name}] The agent opened the pull request "Private <!channel>".\nReview it at ${url}`,
  ]);
  expect(await succeeds(box.cli(["inbox"]))).toContain(url);
  expect(await status()).toContain(url);
});

it("sends a test alert both ways, through the proxy", async () => {
  await hosts.web.reset();
  await succeeds(box.cli(["heartbeat", "test"]));
  expect(await posts()).toEqual([expect.stringContaining("This is a test alert.")]);
  expect(await watch()).toMatchObject([{ body: expect.stringMatching(/@ada `walledbox heartbeat test` was run/) }]);
  expect((await hosts.proxy.requests()).map(({ url }) => url)).toContain("web.test:443");
});

it("warns when GitHub has disabled the workflow", async () => {
  await setWorkflow("disabled_inactivity");
  expect((await box.cli(["heartbeat", "test"])).code).toBe(1);
  const shown = await status();
  expect(shown).toMatch(/Alert +The heartbeat's workflow is disabled/);
  expect(shown).not.toContain("made-up-topic");
});

it("raises an alarm when beats cease, and none after a stop", async () => {
  const silent = async () => (await watch()).filter(({ title }) => title.includes("silent"));
  // No beat is due for a quarter of an hour.
  await hosts.github.setClock(3 * HOUR);
  expect(await silent()).toMatchObject([{ number: 1, body: expect.stringContaining("No beat has come since") }]);
  await succeeds(box.cli(["stop"]));
  expect((await beat()).state).toBe("stopped");
  await hosts.github.setClock(720 * HOUR);
  expect(await silent()).toEqual([]);
});
