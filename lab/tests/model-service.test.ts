// What the real Claude Code and the model's service need from the gate, beyond a credential.
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { WORKSPACE } from "../../src/scripted-model/server.ts";
import { MODEL_KEY } from "../settings.ts";
import { requestsWith, waitForLoop } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { succeeds, walledbox } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";
import { avoidMidnight } from "../support/wait.ts";

let box: LabBox;
const spent = async () => (await reported(box, "status")).logins.spend.usd;

beforeAll(async () => {
  box = await startBox({ repo: sampleRepository() });
});
beforeEach(() => hosts.model.reset());
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

test.each(["fable-5-2", "mythos-5-2", "opus-5-6", "sonnet-5-6", "sonnet-5-5"])(
  "the gate prices %s as Claude Code does, and tool search is on",
  async (name) => {
    const usage = { input_tokens: 1000, output_tokens: 3000, cache_read_input_tokens: 50_000 };
    await hosts.model.play({ match: "price-this", steps: [{ text: "Over.", usage }] });
    await avoidMidnight(0.5);
    const before = await spent();
    const line = `echo price-this | claude -p --output-format json --model claude-${name}`;
    const result = JSON.parse(await succeeds(box.sh(line)));
    expect((await spent()) - before).toBeCloseTo(result.total_cost_usd, 5);
    const { tools } = JSON.parse((await requestsWith("price-this"))[0]);
    expect(tools).toContainEqual(expect.objectContaining({ name: "ToolSearch" }));
    expect(tools).toContainEqual(expect.objectContaining({ defer_loading: true }));
  },
);

test("/fast can be turned on", async () => {
  const terminal = openTerminal(["exec", "--box", box.name, "--", "claude", "--model", "claude-opus-5-5"]);
  onTestFinished(async () => void (await terminal.close()));
  await terminal.waitForText("bypass permissions", 60_000);
  terminal.type("/fast");
  await terminal.waitForText(/fast mode/i);
  terminal.type("\r");
  expect(await terminal.waitForText("esc to cancel")).toMatch(/Fast mode +OFF/);
});

test("a key for several workspaces is stored only with one of them, and then works", async () => {
  onTestFinished(async () => void (await succeeds(walledbox(["login", "model"], { input: MODEL_KEY }))));
  const login = (...args) => box.cli(["login", "model", ...args], { input: "sk-ant-api03-unscoped" });
  expect(await login()).toMatchObject({ code: 1, stderr: expect.stringContaining("--workspace ID") });
  await succeeds(login("--workspace", WORKSPACE));
  await hosts.model.play({ match: "say-hello", steps: [{ text: "Hello." }] });
  expect(await reported(box, "run", "say-hello", "--once")).toMatchObject({ outcome: "success" });
});

test("the account's monthly spending limit parks the loop, and the owner is told", async () => {
  const message = "You have reached your API usage limits: your organization has crossed its monthly threshold.";
  const details = { error_code: "enforced_spend_limit_reached" };
  await hosts.model.play({
    match: "spend-more",
    steps: [{ error: { status: 429, type: "rate_limit_error", message, details } }],
  });
  await succeeds(box.cli(["run", "spend-more"]));
  await waitForLoop(box, "the loop to wait for credit", ({ wait }) => wait?.reason === "credit", 60_000);
  expect((await reported(box, "sessions")).sessions.at(-1).outcome).toBe("out-of-money");
  expect(await succeeds(box.cli(["inbox"]))).toContain("spending limit");
});
