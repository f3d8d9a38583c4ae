import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, it, onTestFinished } from "vitest";
import { loopbackGate } from "../../../lab/loopback-gate.ts";
import { MODEL_HOST } from "../../box/paths.ts";
import { PLACEHOLDER } from "../placeholder.ts";
import { spendLedger } from "./ledger.ts";

const KEY = "sk-ant-api03-made-up";
const ORDER = { model: "claude-opus-5", max_tokens: 40_000, messages: [] };
const STREAM = { "content-type": "text/event-stream" };

const event = (data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;
const start = (usage = {}) => event({ type: "message_start", message: { usage: { output_tokens: 1, ...usage } } });
const words = (size) => event({ type: "content_block_delta", delta: { type: "text_delta", text: "w".repeat(size) } });
const end = (output_tokens) => event({ type: "message_delta", usage: { input_tokens: null, output_tokens } });
/** 40,000 tokens at $25 a million. */
const oneDollar = (response) => response.writeHead(200, STREAM).end(start() + end(40_000));

async function setUp({ walls = {}, answer = oneDollar, login = { kind: "api-key", token: KEY } } = {}) {
  const seen = [];
  const gate = await loopbackGate(walls, async (request, response) => {
    seen.push({ url: request.url, headers: request.headers, body: await text(request) });
    answer(response);
  });
  onTestFinished(gate.close);
  if (login) gate.store.storeModel(login);
  const ask = (body = ORDER, headers = {}) => gate.call(MODEL_HOST, "/v1/messages?beta=true", { body, headers });
  const spent = async () => (await gate.status()).spend.usd;
  return { gate, seen, ask, spent };
}

describe("the credential", () => {
  it("takes the placeholder's place, and the rest passes unchanged", async () => {
    const headers = { "anthropic-ratelimit-unified-status": "rejected", "retry-after": "7", "set-cookie": "a=b" };
    const answer = (response) => response.writeHead(429, headers).end("{}");
    const { ask, seen, spent } = await setUp({ answer, walls: { model: { url: "https://llm.web.test/team/" } } });
    const body = JSON.stringify({ model: "claude-opus-5", é: [0.1, "\ud83d", "\u2028"] });
    const reply = await ask(body, { "x-api-key": "placeholder", authorization: "Bearer x", "anthropic-beta": "a,b" });
    expect(seen).toMatchObject([
      {
        url: "/team/v1/messages?beta=true",
        body,
        headers: { host: "llm.web.test", "x-api-key": KEY, "anthropic-beta": "a,b" },
      },
    ]);
    expect(seen[0].headers).not.toHaveProperty("authorization");
    expect(reply).toMatchObject({
      status: 429,
      headers: { "anthropic-ratelimit-unified-status": "rejected", "retry-after": "7" },
    });
    expect(reply.headers).not.toHaveProperty("set-cookie");
    expect(await spent()).toBe(0);
  });

  it("goes with the body that was judged, so a key that is given twice is sent once", async () => {
    const { ask, seen } = await setUp({ walls: { network: { mode: "allowlist" } } });
    await ask('{"model":"dearer","tools":[{"type":"web_search_20250305","type":"custom"}],"model":"m"}');
    expect(seen[0].body).toBe('{"model":"m","tools":[{"type":"custom"}]}');
  });

  it("can be added, changed in kind and removed while the gate runs", async () => {
    const { gate, ask, seen } = await setUp({ login: null });
    expect(await ask()).toMatchObject({ status: 401, body: expect.stringContaining("walledbox login model") });
    gate.store.storeModel({ kind: "subscription", token: "sk-ant-oat01-made-up" });
    await ask(ORDER, { "x-api-key": "placeholder" });
    gate.store.storeModel({ kind: "api-key", token: KEY });
    await ask(ORDER, { "anthropic-beta": "oauth-2025-04-20,b" });
    gate.store.removeModel();
    expect((await ask()).status).toBe(401);
    expect(seen.map(({ headers }) => [headers["x-api-key"], headers.authorization, headers["anthropic-beta"]])).toEqual(
      [
        [undefined, "Bearer sk-ant-oat01-made-up", "oauth-2025-04-20"],
        [KEY, undefined, "b"],
      ],
    );
  });

  it.each([
    [401, "invalid x-api-key", true],
    [403, "OAuth token has been revoked.", true],
    [400, "This API key is not scoped to a workspace, so this request must include", true],
    [404, "Workspace `wrkspc_gone` not found.", true],
    [400, "tools.0: anthropic-workspace-id is required", false],
    [403, "This key may not use that model.", false],
  ])("after %d %j, is reported as rejected (%s) until it is replaced", async (status, message, rejected) => {
    const answer = (response) => response.writeHead(status).end(JSON.stringify({ error: { message } }));
    const { gate, ask } = await setUp({ answer });
    await ask();
    expect((await gate.status()).model.rejected).toBe(rejected);
    gate.store.storeModel({ kind: "api-key", token: "another" });
    expect((await gate.status()).model.rejected).toBe(false);
  });

  it.each(["wrkspc_owner", undefined])("goes with the owner's workspace (%s), never the box's", async (workspace) => {
    const { ask, seen } = await setUp({ login: { kind: "api-key", token: KEY, workspace } });
    await ask(ORDER, { "anthropic-workspace-id": "wrkspc_box" });
    expect(seen[0].headers["anthropic-workspace-id"]).toBe(workspace);
  });

  it("is not quoted when its file is damaged", async () => {
    const { gate, ask } = await setUp();
    writeFileSync(join(gate.folders.credentials, "model.json"), `${KEY}"}`);
    const said = JSON.stringify([await ask(), await gate.status()]);
    expect(said).toContain("is damaged");
    expect(said).not.toContain("sk-ant");
  });

  it("goes to no path but those of inference, and with no body that cannot be priced", async () => {
    const { gate, ask, seen } = await setUp();
    const paths = [
      "/v1/messages/batches",
      "/v1/files",
      "/v1/messages/../files",
      "/v1/messages?a=b",
      "/api/oauth/claude_cli/create_api_key",
    ];
    for (const path of paths) expect((await gate.call(MODEL_HOST, path, { body: ORDER })).status, path).toBe(404);
    expect((await gate.call(MODEL_HOST, "/v1/messages")).status).toBe(404);
    expect((await ask(gzipSync(JSON.stringify(ORDER)), { "content-encoding": "gzip" })).status).toBe(400);
    expect((await ask({ ...ORDER, max_tokens: "9" })).status).toBe(400);
    expect((await ask("{", { "content-length": String(33 * 1024 ** 2) })).status).toBe(413);
    expect(seen).toEqual([]);
  });
});

it.each([
  { tools: [{ type: "web_search_20250305" }] },
  { tools: [{ type: "web_fetch_20250910" }] },
  { tools: [{ type: "not_yet_invented_20300101" }] },
  { mcp_servers: [{ url: "https://web.test" }] },
  { messages: [{ content: [{ type: "tool_result", content: [{ type: "image", source: { type: "url" } }] }] }] },
])("%j is refused only under an allowlist", async (extra) => {
  const listed = await setUp({ walls: { network: { mode: "allowlist" } } });
  expect((await listed.ask({ ...ORDER, ...extra })).headers["x-walledbox-rule"]).toBe("model-server-tools");
  expect(listed.seen).toEqual([]);
  expect((await listed.ask({ ...ORDER, tools: [{ name: "WebFetch" }, { type: "bash_20250124" }] })).status).toBe(200);
  expect((await (await setUp()).ask({ ...ORDER, ...extra })).status).toBe(200);
});

describe("what the gate saw of the model's answers", () => {
  const limit = { "anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-reset": "1800000000" };
  const error = (message, details) => JSON.stringify({ error: { message, details } });

  it.each([
    [429, limit, "", { status: 429, resetsAt: "2027-01-15T08:00:00.000Z", noCredit: false }],
    [429, { ...limit, "anthropic-ratelimit-unified-status": "allowed" }, "", { resetsAt: undefined }],
    [529, { "retry-after": "Fri, 15 Jan 2027 08:00:00 GMT" }, "", { retryAt: "2027-01-15T08:00:00.000Z" }],
    [400, {}, error("Your credit balance is too low to access the API."), { noCredit: true }],
    [400, {}, error("tools.0: Your credit balance is too low"), { noCredit: false }],
    [429, {}, error("Paused.", { error_code: "enforced_spend_limit_reached" }), { noCredit: true }],
    [429, {}, error("Paused.", { error_code: "contract_spend_limit_reached" }), { noCredit: true }],
    [429, {}, error("You have reached your specified workspace API usage limits."), { noCredit: true }],
    [429, {}, error('"error_code": "enforced_spend_limit_reached"', null), { noCredit: false }],
    [200, STREAM, start() + event({ type: "error" }), { status: 0 }],
  ])("includes the last failure (%#)", async (status, headers, body, expected) => {
    const { gate, ask } = await setUp({ answer: (response) => response.writeHead(status, headers).end(body) });
    expect((await ask()).body).toBe(body);
    await expect.poll(async () => (await gate.status()).answers.lastFailure).toMatchObject(expected);
  });

  it("has no failure after a whole reply, or the gate's own refusal", async () => {
    const { gate, ask, spent } = await setUp({ walls: { model: { daily_cap_usd: 1 } } });
    expect([(await ask()).status, (await ask()).status, await spent()]).toEqual([200, 402, 1]);
    expect((await gate.status()).answers).toEqual({ lastSuccessAt: expect.any(String) });
  });
});

describe("the meter", () => {
  const stream = start({ input_tokens: 200_000, cache_read_input_tokens: 1_000_000 }) + end(5) + end(40_000);
  const message = JSON.stringify({ usage: { input_tokens: 500_000 } });

  it.each([
    ["identity", Buffer.from],
    ["gzip", gzipSync],
    ["deflate", deflateSync],
    ["br", brotliCompressSync],
  ])("reads streams and plain replies in %s, a byte at a time", async (encoding, encode) => {
    const replies = [
      ["text/event-stream", stream],
      ["application/json", message],
    ];
    const answer = (response) => {
      const [type, body] = replies.shift();
      response.writeHead(200, { "content-type": type, "content-encoding": encoding });
      for (const byte of encode(body)) response.write(Buffer.of(byte));
      response.end();
    };
    const { ask, spent } = await setUp({ answer });
    await ask();
    await expect.poll(spent).toBe(2.5);
    await ask();
    await expect.poll(spent).toBe(5);
  });

  it("charges the most that a reply could cost if it cannot be read", async () => {
    const { ask, spent } = await setUp({
      answer: (response) => response.writeHead(200, { "content-encoding": "zstd" }).end("?"),
    });
    await ask();
    await expect.poll(spent).toBe(11);
  });

  it.each(["the model", "the box"])(
    "passes each event on at once, and charges when %s cuts the stream",
    async (who) => {
      const open = [];
      const { gate, spent } = await setUp({
        answer: (response) => open.push(response.writeHead(200, STREAM)) && response.flushHeaders(),
      });
      const [reply] = await once(gate.begin(MODEL_HOST, "/v1/messages", { body: ORDER }), "response");
      let received = "";
      reply.on("data", (chunk) => (received += chunk)).on("error", () => {});
      for (const part of [start({ input_tokens: 200_000 }), words(60_000)]) {
        open[0].write(part);
        await expect.poll(() => received.endsWith(part)).toBe(true);
      }
      (who === "the box" ? reply : open[0]).destroy();
      await expect.poll(spent).toBe(1.5);
      await expect.poll(() => reply.destroyed && open[0].destroyed).toBe(true);
      expect(reply.complete).toBe(false);
    },
  );

  it("has charged a request before any reply, in case the gate dies or the box hangs up", async () => {
    const { gate, seen, spent } = await setUp({ answer: () => {} });
    const sent = gate.begin(MODEL_HOST, "/v1/messages", { body: { ...ORDER, system: "w".repeat(600_000) } });
    await expect.poll(() => seen.length).toBe(1);
    gate.restart();
    expect(await spent()).toBeGreaterThan(1);
    sent.on("error", () => {}).destroy();
  });
});

describe("the daily cap", () => {
  const walls = { model: { daily_cap_usd: 3 } };

  it("holds across restarts, and still lets tokens be counted", async () => {
    const { gate, ask, seen, spent } = await setUp({ walls });
    for (const total of [1, 2, 3]) {
      expect((await ask()).status).toBe(200);
      await expect.poll(spent).toBe(total);
      gate.restart();
    }
    expect(await ask()).toMatchObject({
      status: 402,
      headers: { "x-should-retry": "false" },
      body: expect.stringContaining("daily_cap_usd"),
    });
    expect(seen).toHaveLength(3);
    expect((await gate.call(MODEL_HOST, "/v1/messages/count_tokens", { body: ORDER })).status).toBe(200);
    expect(await spent()).toBe(3);
  });

  it("is passed by at most one request, however many come at once", async () => {
    const answer = (response) =>
      response.writeHead(200, STREAM).write(start(), () => setTimeout(() => response.end(end(40_000)), 50));
    const { ask, seen, spent } = await setUp({ answer, walls: { model: { daily_cap_usd: 2.5 } } });
    const replies = await Promise.all(Array.from({ length: 40 }, () => ask()));
    expect(replies.filter(({ status }) => status === 402)).toHaveLength(37);
    expect(seen).toHaveLength(3);
    expect(await spent()).toBe(3);
  });

  it("lets requests run side by side while there is room", async () => {
    const open = [];
    const { ask } = await setUp({
      answer: (response) => open.push(response) && response.writeHead(200, STREAM).write(start()),
    });
    const replies = Promise.all(Array.from({ length: 20 }, () => ask()));
    await expect.poll(() => open.length, { timeout: 10_000 }).toBe(20);
    for (const response of open) response.end(end(1));
    await replies;
  });

  it.each([
    ["api-key", undefined, 50],
    ["subscription", undefined, null],
    ["subscription", 0, 0],
    ["api-key", "off", null],
  ])("for %s, set to %s, is %s", async (kind, daily_cap_usd, capUsd) => {
    const { gate, ask } = await setUp({ walls: { model: { daily_cap_usd } }, login: { kind, token: KEY } });
    expect((await gate.status()).spend.capUsd).toBe(capUsd);
    expect((await ask()).status).toBe(capUsd === 0 ? 402 : 200);
  });

  it("allows nothing while spending cannot be recorded", async () => {
    const { gate, ask, seen } = await setUp();
    rmSync(gate.folders.ledger, { recursive: true });
    expect(await ask()).toMatchObject({ status: 402, headers: { "x-walledbox-rule": "spend-record" } });
    expect(seen).toEqual([]);
  });
});

describe("the session of a task", () => {
  const as = (session) => ({ "x-api-key": `${PLACEHOLDER}.${session}.${PLACEHOLDER}` });
  const refusal = (rule) => ({ status: 402, headers: { "x-walledbox-rule": rule, "x-should-retry": "false" } });

  it("is refused once it has spent its allowance, across a restart, and no other is", async () => {
    const { gate, ask, seen, spent } = await setUp();
    gate.limits().setOpen([{ id: "s1", allowanceUsd: 1.5 }, { id: "s2" }]);
    for (const total of [1, 2]) {
      expect((await ask(ORDER, as("s1"))).status).toBe(200);
      await expect.poll(spent).toBe(total);
    }
    gate.restart();
    expect(await ask(ORDER, as("s1"))).toMatchObject(refusal("task-budget"));
    expect([seen.length, (await gate.status()).answers]).toEqual([2, {}]);
    expect((await ask(ORDER, as("s2"))).status).toBe(200);
    gate.limits().setOpen([{ id: "s1", allowanceUsd: 3 }]);
    expect((await ask(ORDER, as("s1"))).status).toBe(200);
  });

  it("sends nothing once it is parked, not even a count of tokens", async () => {
    const { gate, ask, seen } = await setUp();
    gate.limits().park("s1");
    expect(await ask(ORDER, as("s1"))).toMatchObject(refusal("task-waiting"));
    const count = await gate.call(MODEL_HOST, "/v1/messages/count_tokens", { body: ORDER, headers: as("s1") });
    expect([count.status, seen]).toEqual([402, []]);
  });

  it("keeps its costs in a ledger that is full, and through its compaction", () => {
    const folder = mkdtempSync(join(tmpdir(), "ledger-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    let nowMs = Date.UTC(2030, 0, 1);
    const open = () =>
      spendLedger(
        folder,
        () => nowMs,
        (session) => session === "open",
      );
    let ledger = open();
    const charge = (session) => ledger.add(1, ledger.accountFor({ session }));
    charge("open");
    for (let number = 0; number < 10_000; number++) charge(`other-${number}`);
    nowMs += 600_000;
    charge("open");
    nowMs += 3 * 86_400_000;
    ledger = open();
    charge(null);
    expect([open().spentBy("open"), open().spentBy("other-0")]).toEqual([2, 0]);
  });
});
