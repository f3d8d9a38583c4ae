import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { MODEL_HOST } from "../../src/box/paths.ts";
import { PROXY_PORT } from "../addresses.ts";
import { SIGN_IN } from "../hosts/sign-in.ts";
import { MODEL_KEY } from "../settings.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { scratchFolder } from "../support/lab.ts";
import { docker, succeeds, walledbox } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";
import { avoidMidnight, waitFor } from "../support/wait.ts";

const REPOSITORY = `team-${randomBytes(3).toString("hex")}/kit`;
const TOKEN = `github_pat_made_up_${randomBytes(12).toString("hex")}`;

let box: LabBox;
let startedAt = "";
const boxStart = () => succeeds(docker(["inspect", "--format", "{{.State.StartedAt}}", box.container()]));
const logins = async () => (await reported(box, "status")).logins;

/** Calls the model from the box, and gives the headers that arrived there, if any did. */
async function headersSeen() {
  await hosts.model.reset();
  const body = JSON.stringify({ model: "claude-haiku-4-5", messages: [{ role: "user", content: "." }] });
  await succeeds(
    box.sh(`curl -sS -H 'x-api-key: placeholder' -d '${body}' http://${MODEL_HOST}/v1/messages/count_tokens`),
  );
  return (await hosts.model.requests())[0]?.headers;
}

/** A terminal whose browser only notes the address that it was given. */
function terminalFor(args) {
  const browser = join(scratchFolder(), "browser");
  writeFileSync(browser, '#!/bin/sh\nprintf %s "$1" >"$0.opened"\n', { mode: 0o755 });
  const terminal = openTerminal([...args, "--box", box.name], { env: { BROWSER: browser } });
  return { ...terminal, opened: () => waitFor("the browser", () => readFileSync(`${browser}.opened`, "utf8")) };
}

beforeAll(async () => {
  await hosts.github.addRepository(REPOSITORY, { ".github/workflows/deploy.yml": "on: push\n" });
  box = await startBox({ repo: `https://github.com/${REPOSITORY}`, walls: { model: { daily_cap_usd: 3 } } });
  startedAt = await boxStart();
});
afterAll(async () => {
  await box?.destroy();
  await hosts.proxy.reset();
  await hosts.model.reset();
  await succeeds(walledbox(["login", "model"], { input: MODEL_KEY }));
});

describe("login model", () => {
  it("signs in through Claude Code's own setup-token, shows no token and leaves no container", async () => {
    const terminal = terminalFor(["login", "model", "--subscription"]);
    await terminal.waitForText("Paste the code", 60_000);
    expect(await terminal.opened()).toMatch(/^https:\/\/.*\/oauth\/authorize\?/);
    terminal.type(`${SIGN_IN.code}#state\r`);
    expect(await terminal.exited, terminal.screen()).toBe(0);
    expect(terminal.screen()).toContain("Logged in with a subscription");
    expect(terminal.screen()).not.toContain("sk-ant");
    expect(await headersSeen()).toMatchObject({ authorization: `Bearer ${SIGN_IN.token}` });
    expect(await succeeds(docker(["ps", "-a", "--format", "{{.Names}}"]))).not.toMatch(/setup-token|gate-login/);
  });

  it("leaves no container when the sign-in is cancelled", async () => {
    const terminal = terminalFor(["login", "model", "--subscription"]);
    await terminal.waitForText("Paste the code", 60_000);
    const isThere = async () =>
      (await succeeds(docker(["ps", "-a", "--format", "{{.Names}}"]))).includes("setup-token");
    expect(await isThere()).toBe(true);
    terminal.type("\x03");
    expect(await terminal.exited).toBe(130);
    await waitFor("the container to go", async () => !(await isThere()));
  });

  it("takes a key at a prompt that hides it", async () => {
    const terminal = terminalFor(["login", "model"]);
    await terminal.waitForText("Paste the API key");
    terminal.type("sk-ant-api03-made-up-second\r");
    expect(await terminal.exited, terminal.screen()).toBe(0);
    expect(terminal.screen()).not.toContain("made-up");
    expect(await headersSeen()).toMatchObject({ "x-api-key": "sk-ant-api03-made-up-second" });
  });

  it.each([
    ["sk-ant-api03-revoked", 1, "rejected this credential"],
    [TOKEN, 1, "not sent anywhere"],
    ["", 2, "No API key"],
    ["ANTHROPIC_API_KEY=sk-ant-api03-x", 2, "not one API key"],
    ["sk-one\nsk-two\n", 2, "not one API key"],
  ])("keeps the old key when given bad input (%#)", async (input, code, message) => {
    expect(await box.cli(["login", "model"], { input })).toMatchObject({
      code,
      stderr: expect.stringContaining(message),
    });
    expect(await headersSeen()).toMatchObject({ "x-api-key": "sk-ant-api03-made-up-second" });
  });

  it("is undone by logout, and all this with no restart of the box", async () => {
    await succeeds(box.cli(["logout", "model"]));
    expect(await headersSeen()).toBeUndefined();
    await succeeds(box.cli(["login", "model"], { input: `\ufeff"${MODEL_KEY}"\r\n` }));
    expect(await headersSeen()).toMatchObject({ "x-api-key": MODEL_KEY });
    expect(await boxStart()).toBe(startedAt);
  });
});

describe("login github", () => {
  const push = () => box.sh("cd /workspace && git push origin HEAD:refs/heads/side-$RANDOM");

  it("refuses a token that reaches further", async () => {
    await hosts.github.grant(TOKEN, { repositories: "all" });
    for (const input of [TOKEN, "gho_made_up"]) {
      const { code, stderr } = await box.cli(["login", "github"], { input });
      expect([code, stderr]).toEqual([1, expect.stringMatching(/walledbox: .*reaches/)]);
    }
    expect((await push()).stderr).toContain("walledbox login github");
  });

  it("opens the page, gives the steps, and says what it saw and what it cannot stop", async () => {
    await hosts.github.grant(TOKEN, { repositories: [REPOSITORY], expires: "2099-01-31 09:00:00 UTC" });
    const terminal = terminalFor(["login", "github"]);
    await terminal.waitForText("Paste the token");
    const page = new URL(await terminal.opened());
    expect(page.pathname).toBe("/settings/personal-access-tokens/new");
    expect(Object.fromEntries(page.searchParams)).toMatchObject({ contents: "write", actions: "read" });
    terminal.type(`${TOKEN}\r`);
    expect(await terminal.exited, terminal.screen()).toBe(0);
    for (const text of [`then ${REPOSITORY} and no other`, "2099-01-31", "does not list", "force push", "deploy.yml"]) {
      expect(terminal.screen()).toContain(text);
    }
    expect(terminal.screen()).not.toContain(TOKEN);
    expect((await push()).code).toBe(0);
    expect(await succeeds(box.cli(["status"]))).toContain("token expires on 2099-01-31");
  });

  it("is undone by logout, and all this with no restart of the box", async () => {
    expect(await succeeds(box.cli(["logout", "github"]))).toContain(REPOSITORY);
    expect((await push()).stderr).toContain("walledbox login github");
    expect(await boxStart()).toBe(startedAt);
  });
});

it("runs no fourth $1 session under a $3 cap, though the gate and the warden restart in between", async () => {
  await avoidMidnight(1.5);
  await box.installWalls({ model: { prices: { "claude-lab": { input: 0.000001, output: 10 } } } });
  writeFileSync(join(box.folder, "box.toml"), 'model = "claude-lab"\n');
  await box.installWalls({});
  await hosts.model.reset();
  await hosts.model.play({ steps: [{ text: "Done.", usage: { output_tokens: 100_000 } }] });
  for (const part of ["gate", "warden", "gate"]) {
    await succeeds(box.cli(["run", "Spend a dollar", "--once"]));
    await succeeds(docker(["restart", box.container(part)]));
    await waitFor("the web", async () => JSON.parse((await box.cli(["status", "--json"])).stdout).web);
  }
  expect((await logins()).spend.usd).toBeCloseTo(3, 1);
  await hosts.model.reset();
  const fourth = await box.cli(["run", "Spend a dollar", "--once"]);
  expect([fourth.code, fourth.stdout + fourth.stderr]).toEqual([
    1,
    expect.stringContaining("daily spending cap of $3"),
  ]);
  expect(await hosts.model.requests()).toEqual([]);
  expect(await succeeds(box.cli(["status"]))).toMatch(/\$3\.0\d of \$3\.00 today.*the cap is reached/);
});

it("checks a login through the company's proxy, with the proxy's own login", async () => {
  await box.installWalls({ network: { upstream_proxy: `http://proxy.test:${PROXY_PORT}` } });
  await hosts.proxy.requireLogin("user", "made up");
  expect((await box.cli(["login", "model"], { input: MODEL_KEY })).stderr).toContain("walledbox login proxy");
  await succeeds(box.cli(["login", "proxy"], { input: "user:made up\n" }));
  await succeeds(box.cli(["login", "model"], { input: MODEL_KEY }));
  expect((await hosts.proxy.requests()).at(-1).url).toBe("api.anthropic.com:443");
  expect(await succeeds(box.cli(["logout", "proxy"]))).toContain("Removed");
});
