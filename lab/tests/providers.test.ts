// The routes to providers on a real engine, and the real Claude Code on each. The services are the scripted model.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { MODEL_KEY, PROVIDER_KEYS } from "../settings.ts";
import { bash } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { succeeds, walledbox } from "../support/run.ts";
import { avoidMidnight } from "../support/wait.ts";

const LOGINS = {
  bedrock: ["--region", "us-east-1"],
  foundry: ["--resource", "lab"],
  proxy: ["--url", "https://gateway.test/api/v1", "--format", "messages", "chat"],
};
const keyOf = (provider) => `made-up-key-of-${provider}`;
const logIn = (provider, options, input) =>
  walledbox(["login", "model", "--provider", provider, ...options], { input });
const logOut = (provider) => succeeds(walledbox(["logout", "model", "--provider", provider]));
let box: LabBox;

beforeAll(async () => {
  await Promise.all(
    Object.entries(LOGINS).map(([name, options]) => succeeds(logIn(name, options, `\uFEFF${keyOf(name)}\r\n`))),
  );
  box = await startBox({
    repo: sampleRepository(),
    walls: {
      model: {
        providers: [...Object.keys(LOGINS), "openai", "local"],
        prices: { "proxy:mine": { input: 0, output: 10 } },
      },
    },
    settings: { agents: { claude: { provider: "proxy", model: "mine" } } },
  });
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
  await Promise.all(Object.keys(LOGINS).map(logOut));
});

const inference = async () => (await hosts.model.requests()).filter(({ method }) => method === "POST");
const post = (path: string) =>
  succeeds(
    box.sh(
      `curl -s -w ' %{http_code}' -H 'authorization: Bearer x' -d '{"model":"m","input":"Hi"}' http://model.walledbox.internal${path}`,
    ),
  );

test.each([
  [
    "bedrock",
    "bedrock-mantle.us-east-1.api.aws/anthropic",
    ["anthropic.claude-opus-5-6", "anthropic.claude-haiku-4-5"],
    2.2,
  ],
  ["foundry", "lab.services.ai.azure.com/anthropic", ["claude-opus-5-6", "claude-haiku-4-5"], 2],
  ["proxy", "gateway.test/api", ["mine"], 1],
  ["anthropic", "api.anthropic.com", ["claude-opus-5-6", "claude-haiku-5-5"], 2],
])("Claude Code and its subagent work on %s, and the session is charged", async (provider, base, models, usd) => {
  await avoidMidnight(1);
  await hosts.model.reset();
  const helper = { description: "Help", prompt: "Be the helper.", subagent_type: "general-purpose", model: "haiku" };
  const look = bash("env; cat /proc/[0-9]*/environ | tr '\\0' '\\n' | grep -i key-of; echo looked-$((6 * 7))");
  await hosts.model.play({
    steps: [{ tools: [{ name: "Agent", input: helper }] }, look, { text: "Done.", usage: { output_tokens: 100_000 } }],
  });
  await hosts.model.play({ match: helper.prompt, steps: [{ text: "Helped." }] });
  await succeeds(box.cli(["run", "--once", "--provider", provider, "Look around"]));

  const requests = await inference();
  const distinct = (of) => [...new Set(requests.map(of))];
  expect(distinct(({ headers, url }) => headers.host + url)).toEqual([`${base}/v1/messages?beta=true`]);
  expect(distinct(({ body }) => JSON.parse(body).model)).toEqual(models);
  if (provider in LOGINS)
    expect(distinct(({ headers }) => headers["x-api-key"] ?? headers.authorization.slice(7))).toEqual([
      keyOf(provider),
    ]);
  expect(requests.at(-1).body).toContain("looked-42");
  expect(requests.at(-1).body).not.toContain("made-up-key-of");
  const session = (await reported(box, "sessions")).sessions.at(-1);
  expect([session.outcome, session.costUsd]).toEqual(["success", expect.closeTo(usd, 1)]);
});

test("the bare claude command in a shell uses the box's provider and model", async () => {
  await hosts.model.reset();
  await hosts.model.play({ steps: [{ text: "Hello." }] });
  expect(await succeeds(box.sh("claude --print 'Say hello' </dev/null"))).toContain("Hello.");
  const sent = (await inference()).map(({ headers, body }) => [headers.host, JSON.parse(body).model]);
  expect(sent).toEqual([["gateway.test", "mine"]]);
  expect(await succeeds(box.cli(["status"]))).toMatch(/^Model +proxy: logged in/m);
});

test("a listed provider gets its own key, and one that is only stored is refused", async () => {
  await hosts.model.reset();
  expect(await post("/providers/openai/v1/responses")).toMatch(/ 200$/);
  expect(await post("/providers/gateway/v1/chat/completions")).toMatch(/model\.providers.* 400$/);
  const sent = (await inference()).map(({ headers }) => [headers.host, headers.authorization]);
  expect(sent).toEqual([["api.openai.com", `Bearer ${PROVIDER_KEYS.openai}`]]);
});

test("doctor asks each provider that has a login, at no cost", async () => {
  await hosts.model.reset();
  const spent = async () => (await reported(box, "status")).logins.spend.usd;
  const before = await spent();
  const { checks } = await reported(box, "doctor");
  const probed = checks.filter(({ name }) => name === "provider").map(({ detail }) => detail.split(":")[0]);
  expect(probed).toEqual([...Object.keys(LOGINS), "openai"]);
  expect(new Set((await inference()).map(({ headers }) => headers.host)).size).toBe(5);
  expect(await spent()).toBe(before);
});

test("a rejected key is not stored, and the list of logins shows no key", async () => {
  const refused = await logIn("foundry", ["--resource", "lab"], "revoked-key");
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("rejected this credential")]);
  const list = await succeeds(walledbox(["login", "status"]));
  expect(list).toMatch(/^proxy +API key, for https:\/\/gateway\.test\/api\/v1 \(messages, chat\)$/m);
  expect(list).not.toContain("made-up");
});

test("a keyless server on the owner's network is reached through its route, and in no other way", async () => {
  onTestFinished(async () => void (await logOut("local")));
  await succeeds(logIn("local", ["--url", "http://nas.test:11434/v1", "--format", "responses", "--no-key"], ""));
  await hosts.model.reset();
  expect(await post("/providers/local/v1/responses")).toMatch(/ 200$/);
  expect((await box.sh("curl --fail -m 20 http://nas.test:11434/v1/models")).code).not.toBe(0);
  const sent = (await hosts.model.requests()).map(({ headers }) => [headers.host, headers.authorization]);
  expect(sent).toEqual([["nas.test:11434", undefined]]);
});

test("a subscription gets a caution, and leaves the cap of a listed provider in place", async () => {
  onTestFinished(async () => void (await succeeds(logIn("anthropic", [], MODEL_KEY))));
  const { code, stderr } = await logIn("anthropic", [], "sk-ant-oat01-made-up-subscription");
  expect([code, stderr]).toEqual([0, expect.stringContaining("Caution: Anthropic's terms")]);
  const { spend, providers } = (await reported(box, "status")).logins;
  expect([spend.capUsd, providers[0].spend.capUsd]).toEqual([null, 50]);
});
