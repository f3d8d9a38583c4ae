import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { describe, expect, it, onTestFinished } from "vitest";
import { loopbackGate } from "../../../lab/loopback-gate.ts";
import { MODEL_HOST } from "../../box/paths.ts";
import { describeLogins } from "../../login/cli/status.ts";
import { focusOnProvider } from "../../login/status.ts";
import { PLACEHOLDER } from "../placeholder.ts";
import { findService } from "../services/index.ts";

const ALL = ["messages", "responses", "chat"];
const ADDRESSES = {
  openai: {},
  bedrock: { region: "us-east-1" },
  foundry: { resource: "lab" },
  gateway: { url: "https://gateway.test/api/v1", format: ALL },
  local: { url: "http://nas.test:11434", format: ["chat"] },
};
const PATHS = { messages: "messages", responses: "responses", chat: "chat/completions" };
const STREAM = { "content-type": "text/event-stream" };
const keyOf = (provider) => (provider === "local" ? "" : `key/of-${provider}`);
const events = (...all) => all.map((data) => `data: ${JSON.stringify(data)}\n\n`).join("");

const completed = (response) => ({ type: "response.completed", response });
const FINISHED = { choices: [{ delta: {}, finish_reason: "stop" }] };
/** 25,000 tokens of output, which are a dollar at $40 a million. */
const WHOLE = {
  messages: events(
    { type: "message_start", message: { usage: {} } },
    { type: "message_delta", usage: { output_tokens: 25_000 } },
  ),
  responses: events(completed({ usage: { input_tokens: 0, output_tokens: 25_000 } })),
  chat: `${events(FINISHED, { choices: [], usage: { prompt_tokens: 0, completion_tokens: 25_000 } })}data: [DONE]\n\n`,
};
const streaming = (body) => (response) => response.writeHead(200, STREAM).end(body);
const oneDollar = (response, { url }) => streaming(WHOLE[ALL.find((format) => url.includes(format))])(response);

async function setUp({ model = {}, network = {}, answer = oneDollar } = {}) {
  const seen = [];
  const walls = { network, model: { providers: Object.keys(ADDRESSES), ...model } };
  const gate = await loopbackGate(walls, async (request, response) => {
    seen.push({ url: request.url, headers: request.headers, body: await text(request) });
    answer(response, request);
  });
  onTestFinished(gate.close);
  gate.store.storeModel({ kind: "api-key", token: keyOf("anthropic") });
  for (const [name, options] of Object.entries(ADDRESSES))
    gate.store.storeProvider(name, { ...findService(name).address(options), token: keyOf(name) });
  const order = (extra) => ({ model: "gpt-6.3-astra", stream: true, ...extra });
  const ask = (provider, format, extra = {}, headers = {}) =>
    gate.call(MODEL_HOST, `/providers/${provider}/v1/${PATHS[format]}`, { body: order(extra), headers });
  const spent = async () => (await gate.status()).spend.usd;
  const statusOf = async (provider) => focusOnProvider(await gate.status(), provider);
  return { gate, seen, ask, order, spent, statusOf };
}

const ruleOf = ({ headers }) => headers["x-walledbox-rule"];

describe("each provider's route", () => {
  const BEARER = ["authorization"];
  const MANTLE = "bedrock-mantle.us-east-1.api.aws";
  const AZURE = "lab.services.ai.azure.com";

  it.each([
    ["anthropic", "messages", "claude-fable-5-2", "api.anthropic.com/v1/messages", ["x-api-key"], 1],
    ["openai", "responses", "gpt-6.3-astra", "api.openai.com/v1/responses", BEARER, 1],
    ["openai", "chat", "gpt-5", "api.openai.com/v1/chat/completions", BEARER, 0.25],
    ["bedrock", "messages", "anthropic.claude-opus-5-6", `${MANTLE}/anthropic/v1/messages`, BEARER, 0.55],
    ["bedrock", "responses", "openai.gpt-6.3-astra", `${MANTLE}/openai/v1/responses`, BEARER, 1.1],
    ["bedrock", "chat", "openai.gpt-oss-120b", `${MANTLE}/v1/chat/completions`, BEARER, 0.015],
    ["foundry", "messages", "claude-opus-5-6", `${AZURE}/anthropic/v1/messages`, ["x-api-key"], 0.5],
    ["foundry", "responses", "gpt-6.3-astra", `${AZURE}/openai/v1/responses`, ["api-key"], 1],
    ["foundry", "chat", "my-deployment", `${AZURE}/openai/v1/chat/completions`, ["api-key"], 1.875],
    ["gateway", "messages", "claude-opus-5-6", "gateway.test/api/v1/messages", [...BEARER, "x-api-key"], 0.5],
    ["gateway", "responses", "gpt-6.3-astra", "gateway.test/api/v1/responses", BEARER, 1],
    ["gateway", "chat", "gpt-6.3-astra", "gateway.test/api/v1/chat/completions", BEARER, 1],
    ["local", "chat", "qwen3", "nas.test:11434/v1/chat/completions", [], 0],
  ])(
    "%s, %s, %s goes to %s with its key in %j, and costs $%d",
    async (provider, format, model, address, names, usd) => {
      const prices = { "local:*": { input: 0, output: 0 } };
      const { ask, seen, spent } = await setUp({ model: { prices } });
      const own = ["authorization", "x-api-key", "api-key", "openai-project", "anthropic-workspace-id", "cookie"];
      const reply = await ask(provider, format, { model }, Object.fromEntries(own.map((name) => [name, "the-box's"])));
      expect([reply.status, reply.body]).toEqual([200, WHOLE[format]]);
      expect(seen.map(({ headers, url }) => headers.host + url)).toEqual([address]);
      const sent = Object.entries(seen[0].headers).filter(([name]) => own.includes(name));
      const expected = names.map((name) => [name, `${name === "authorization" ? "Bearer " : ""}${keyOf(provider)}`]);
      expect(sent.sort()).toEqual(expected);
      expect(await spent()).toBe(usd);
    },
  );

  it.each(["anthropic", ...Object.keys(ADDRESSES)])("%s has no path but those of inference", async (provider) => {
    const { gate, seen, order } = await setUp();
    const paths = [
      "/v1/files",
      "/v1/batches",
      "/v1/responses/resp_1/cancel",
      "/v1/responses?background=true",
      "/v1/responses/",
      "/v1/responses/../files",
      "/v1/%72esponses",
      "//v1/responses",
      "/../gateway/v1/responses",
      "/providers/gateway/v1/responses",
      "/v1/chat/completions#",
      "@web.test/v1/responses",
      "/responses",
    ];
    for (const path of paths)
      expect((await gate.call(MODEL_HOST, `/providers/${provider}${path}`, { body: order() })).status, path).toBe(404);
    for (const path of ["models", "responses", "chat/completions"])
      expect((await gate.call(MODEL_HOST, `/providers/${provider}/v1/${path}`)).status, path).toBe(404);
    expect(seen).toEqual([]);
  });

  it("takes only the formats that the provider speaks", async () => {
    const { ask, seen } = await setUp();
    const replies = [await ask("anthropic", "chat"), await ask("openai", "messages"), await ask("local", "responses")];
    expect([replies.map(ruleOf), seen]).toEqual([Array(3).fill("model-path"), []]);
  });

  it("is closed unless the walls list it, whatever is stored", async () => {
    const { gate, ask, seen } = await setUp({ model: { providers: undefined } });
    const replies = [await ask("openai", "responses"), await ask("local", "chat")];
    expect([replies.map(ruleOf), seen]).toEqual([["model-provider", "model-provider"], []]);
    expect((await gate.status()).providers).toEqual([]);
  });
});

describe("a provider's key", () => {
  it("does not go to model.url, and no other key stands in for it", async () => {
    const { gate, ask, seen, statusOf } = await setUp({ model: { url: "https://llm.web.test" } });
    await ask("gateway", "messages");
    gate.store.removeProvider("gateway");
    gate.store.removeModel();
    const replies = [await ask("gateway", "messages"), await ask("anthropic", "messages")];
    expect(replies.map(({ status }) => status)).toEqual([401, 401]);
    expect(replies[0].body).toContain("walledbox login model --provider gateway");
    expect(seen.map(({ headers }) => headers.host)).toEqual(["gateway.test"]);
    expect((await statusOf("gateway")).model).toBe(null);
  });

  it("does not follow a redirect", async () => {
    const answer = (response) => response.writeHead(307, { location: "/v1/files" }).end();
    const { ask, seen } = await setUp({ answer });
    const reply = await ask("openai", "responses");
    expect([reply.status, reply.headers.location, seen.length]).toEqual([307, undefined, 1]);
  });

  it.each([
    ["identity", Buffer.from],
    ["gzip", gzipSync],
  ])("is taken out of an error in %s that quotes it, and only its own provider is marked", async (encoding, encode) => {
    const body = '{"error":{"message":"Wrong key key/of-gateway, or key\\/of-gateway"}}';
    const answer = (response) => response.writeHead(401, { "content-encoding": encoding }).end(encode(body));
    const { gate, ask, statusOf } = await setUp({ answer });
    expect((await ask("gateway", "chat")).body).toBe('{"error":{"message":"Wrong key …, or …"}}');
    expect(await statusOf("gateway")).toMatchObject({
      model: { rejected: true },
      answers: { lastFailure: { status: 401 } },
    });
    for (const other of ["openai", "anthropic"]) {
      const { model, answers } = await statusOf(other);
      expect([model.rejected, answers]).toEqual([false, {}]);
    }
    expect(JSON.stringify(await gate.status())).not.toContain("key/of");
  });

  it("is in a file that an older gate does not read, and stops only its own provider when damaged", async () => {
    const { gate, ask } = await setUp();
    expect(readdirSync(gate.folders.credentials).filter((name) => !name.startsWith("provider-"))).toEqual([
      "model.json",
    ]);
    writeFileSync(join(gate.folders.credentials, "provider-openai.json"), `${keyOf("openai")}"}`);
    const said = JSON.stringify([await ask("openai", "chat"), await gate.status()]);
    expect(said).toContain("is damaged");
    expect(said).not.toContain("key/of");
    expect((await ask("gateway", "chat")).status).toBe(200);
  });
});

describe("what a request may ask for", () => {
  const input = (...content) => ({ input: [{ role: "user", content }] });
  const messages = (...content) => ({ messages: [{ role: "user", content }] });

  it.each([
    ["responses", { background: true }],
    ["responses", { previous_response_id: "resp_1" }],
    ["responses", { conversation: { id: "conv_1" } }],
    ["responses", { prompt: { id: "pmpt_1" } }],
    ["responses", { tools: [{ type: "code_interpreter" }] }],
    ["responses", { tools: [{ type: "shell", environment: { type: "container_auto" } }] }],
    ["responses", { input: [{ type: "additional_tools", tools: [{ type: "image_generation" }] }] }],
    ["chat", { modalities: ["text", "audio"] }],
    ["chat", { models: ["o1-pro"] }],
    ["chat", { api_base: "https://web.test" }],
    ["messages", { base_url: "https://web.test" }],
    ["chat", { fallbacks: ["o1-pro"] }],
    ["responses", { fallbacks: ["o1-pro"] }],
    ["chat", { context_window_fallbacks: [{ m: ["o1-pro"] }] }],
    ["chat", { model_list: [{ model_name: "m" }] }],
    ["chat", { model: "o1-pro,o1-pro" }],
    ["chat", { model: "gpt-5@preset/other" }],
    ["responses", { model: "huggingface/https://web.test" }],
    ["messages", { fallbacks: [{ model: "m", api_base: "https://web.test" }] }],
    ["messages", { fallbacks: ["huggingface/https://web.test"] }],
    ["messages", { tools: [{ type: "advisor_20260301", api_base: "https://web.test" }] }],
  ])("%s with %j is always refused", async (format, extra) => {
    const { ask, seen } = await setUp();
    expect([ruleOf(await ask("gateway", format, extra)), seen]).toEqual(["model-unmetered", []]);
  });

  it.each([
    ["responses", { tools: [{ type: "web_search" }] }],
    ["responses", { tools: [{ type: "mcp", server_url: "https://web.test" }] }],
    ["responses", { tools: [{ type: "not_yet_invented" }] }],
    ["responses", { input: [{ type: "additional_tools", tools: [{ type: "namespace", tools: [{ type: "mcp" }] }] }] }],
    ["responses", input({ type: "input_image", image_url: "https://web.test/a.png" })],
    ["responses", input({ type: "input_file", file_url: "https://web.test/a.pdf" })],
    ["responses", input({ type: "input_file", file_id: "file-1" })],
    ["responses", { input: [{ type: "function_call_output", output: [{ image_url: "https://web.test" }] }] }],
    ["responses", { input: [{ type: "item_reference", id: "msg_1" }] }],
    ["responses", { input: [{ id: "msg_1" }] }],
    ["chat", { web_search_options: {} }],
    ["chat", { tools: [{ type: "openrouter:web_fetch" }] }],
    ["chat", { plugins: [{ id: "web" }] }],
    ["chat", { model: "openai/gpt-5:online" }],
    ["chat", messages({ type: "image_url", image_url: { url: "https://web.test/a.png" } })],
    ["chat", messages({ type: "file", file: { file_data: "https://web.test/a.pdf" } })],
    ["messages", { model: "anthropic/claude-opus-5.6:online" }],
  ])("%s with %j is refused only under an allowlist", async (format, extra) => {
    const listed = await setUp({ network: { mode: "allowlist" } });
    expect([ruleOf(await listed.ask("gateway", format, extra)), listed.seen]).toEqual(["model-server-tools", []]);
    expect((await (await setUp()).ask("gateway", format, extra)).status).toBe(200);
  });

  it.each([
    ["responses", { background: false, previous_response_id: null, tools: [{ type: "function" }, { type: "shell" }] }],
    [
      "responses",
      { input: [{ type: "additional_tools", tools: [{ type: "namespace", tools: [{ type: "custom" }] }] }] },
    ],
    ["responses", input({ type: "input_image", image_url: "data:image/png;base64,AA" }, { text: "https://web.test" })],
    ["chat", { tools: [{ type: "function" }], ...messages({ image_url: { url: "data:image/png;base64,AA" } }) }],
    ["messages", { fallbacks: [{ model: "claude-opus-4-8" }], tools: [{ input_schema: { base_url: {} } }] }],
  ])("%s with %j passes an allowlist", async (format, extra) => {
    const { ask } = await setUp({ network: { mode: "allowlist" } });
    expect((await ask("gateway", format, extra)).status).toBe(200);
  });

  it.each(ALL)("%s is sent as JSON, whatever the box calls it", async (format) => {
    const { ask, seen } = await setUp();
    await ask("gateway", format, {}, { "content-type": "application/x-www-form-urlencoded" });
    expect(seen[0].headers["content-type"]).toBe("application/json");
  });

  it("is sent as it was judged, and a stream of Chat Completions always with its usage", async () => {
    const { gate, ask, seen } = await setUp();
    const body = '{"model":"m","background":true,"background":false}';
    await gate.call(MODEL_HOST, "/providers/openai/v1/responses", { body });
    await ask("openai", "chat", { model: "m", stream_options: { include_usage: false, other: 1 } });
    await ask("openai", "chat", { model: "m", stream: false });
    expect(seen.map(({ body }) => body)).toEqual([
      '{"model":"m","background":false}',
      '{"model":"m","stream":true,"stream_options":{"include_usage":true,"other":1}}',
      '{"model":"m","stream":false}',
    ]);
    for (const extra of [{ stream: "yes" }, { n: "128" }, { model: undefined }])
      expect(ruleOf(await ask("openai", "chat", extra))).toBe("model-request");
  });
});

describe("the meter", () => {
  // At $8, $0.40 when cached, $10 when written to the cache, and $40.
  const details = { cached_tokens: 100_000, cache_write_tokens: 50_000 };
  const ofResponses = {
    input_tokens: 200_000,
    input_tokens_details: details,
    output_tokens: 10_000,
    output_tokens_details: { reasoning_tokens: 9000 },
  };
  const ofChat = { prompt_tokens: 200_000, prompt_tokens_details: details, completion_tokens: 10_000 };
  const search = { type: "web_search_call" };

  it.each([
    ["responses", {}, events(completed({ usage: ofResponses })), 1.34],
    ["responses", {}, events({ type: "response.incomplete", response: { usage: ofResponses } }), 1.34],
    ["responses", {}, events(completed({ usage: ofResponses, service_tier: "priority" })), 2.68],
    ["responses", { service_tier: "priority" }, events(completed({ usage: ofResponses })), 2.68],
    [
      "responses",
      { service_tier: "priority" },
      events(completed({ usage: ofResponses, service_tier: "default" })),
      1.34,
    ],
    ["responses", {}, events(completed({ usage: { input_tokens: 500_000, output_tokens: 0 } })), 8],
    ["responses", {}, events(completed({ usage: { input_tokens: 0, output_tokens: 1000 }, model: "o1-pro" })), 0.6],
    [
      "responses",
      {},
      events({ type: "response.output_item.done", item: search }, completed({ usage: ofResponses, output: [search] })),
      1.35,
    ],
    ["responses", { service_tier: "flex" }, events(completed({ usage: ofResponses })), 1.34],
    ["messages", { speed: "flex" }, WHOLE.messages, 1],
    ["responses", { prompt_cache_options: { ttl: "30m" } }, { usage: ofResponses }, 1.34],
    ["responses", { prompt_cache_options: { ttl: "12h" } }, { usage: ofResponses }, 1.84],
    [
      "chat",
      { messages: [{ content: [{ prompt_cache_breakpoint: { ttl: "12h" } }] }] },
      { ...FINISHED, usage: ofChat },
      1.84,
    ],
    ["responses", {}, { output: [search, search], usage: ofResponses }, 1.36],
    ["chat", {}, events(FINISHED, { choices: [], usage: ofChat }), 1.34],
    ["chat", {}, events({ usage: { ...ofChat, completion_tokens: 1 } }, { ...FINISHED, usage: ofChat }), 1.34],
    ["chat", {}, events(FINISHED, { usage: { ...ofChat, total_tokens: 220_000 } }), 1.74],
    ["chat", { web_search_options: {} }, { ...FINISHED, usage: ofChat, service_tier: "flex" }, 0.68],
  ])("charges %s with %j (%#)", async (format, extra, reply, usd) => {
    const isStream = typeof reply === "string";
    const headers = { ...(isStream && STREAM), "content-encoding": "br" };
    const answer = (response) =>
      response.writeHead(200, headers).end(brotliCompressSync(isStream ? reply : JSON.stringify(reply)));
    const { ask, spent } = await setUp({ answer });
    await ask("gateway", format, extra);
    expect(await spent()).toBe(usd);
  });

  it("reads a stream that has another content type", async () => {
    const { ask, spent } = await setUp({ answer: (response) => response.end(WHOLE.chat) });
    expect([(await ask("gateway", "chat")).body, await spent()]).toEqual([WHOLE.chat, 1]);
  });

  it("estimates a whole reply that has no usage, and lets it end", async () => {
    const body = events(
      { choices: [{ delta: { tool_calls: [{ function: { arguments: "w".repeat(75_000) } }] } }] },
      FINISHED,
    );
    const { ask, spent, statusOf } = await setUp({ answer: streaming(body) });
    expect((await ask("openai", "chat")).body).toBe(body);
    expect(await spent()).toBeCloseTo(1, 2);
    expect((await statusOf("openai")).answers.lastFailure).toBeUndefined();
  });

  it.each([
    ["responses", {}, 5.12],
    ["responses", { max_output_tokens: 1000 }, 0.04],
    ["responses", { input: [{ content: [{ type: "input_file", file_data: "AA" }] }] }, 39.68],
    ["chat", { max_completion_tokens: 1000, n: 10 }, 0.4],
  ])("takes the most that %s with %j can cost to be $%d", async (format, extra, usd) => {
    const answer = (response) => response.writeHead(200, { "content-encoding": "zstd" }).end("?");
    const { ask, spent } = await setUp({ answer });
    await ask("openai", format, extra);
    expect(await spent()).toBeCloseTo(usd, 2);
  });
});

describe("a reply that ends early", () => {
  const words = "w".repeat(75_000);

  it.each([
    ["messages", STREAM, events({ type: "content_block_delta", delta: { text: words } })],
    ["responses", STREAM, events({ type: "response.output_text.delta", delta: words })],
    ["chat", STREAM, events({ choices: [{ delta: { content: words } }] })],
    ["chat", STREAM, `${events({ choices: [{ delta: { content: words } }] })}data: [DONE]\n\n`],
    ["chat", { "content-type": "text/html", "content-length": words.length }, words],
  ])("in %s is passed on, charged, and then dropped (%#)", async (format, headers, body) => {
    const { gate, order, spent, statusOf } = await setUp({
      answer: (response) => response.writeHead(200, headers).end(body),
    });
    const sent = gate.begin(MODEL_HOST, `/providers/gateway/v1/${PATHS[format]}`, { body: order() });
    const [reply] = await once(sent, "response");
    let received = "";
    await new Promise((resolve) =>
      reply
        .on("data", (chunk) => (received += chunk))
        .on("error", () => {})
        .on("close", resolve),
    );
    expect([received === body, reply.complete]).toEqual([true, false]);
    expect(await spent()).toBeCloseTo(1, 2);
    expect((await statusOf("gateway")).answers.lastFailure).toMatchObject({ status: 0 });
  });

  it.each([
    ["responses", events({ type: "response.failed", response: { status: "failed" } })],
    ["chat", events({ error: { message: "Overloaded" } })],
  ])("in %s, with an error that says why, ends cleanly and counts as a failure", async (format, body) => {
    const { ask, statusOf } = await setUp({ answer: streaming(body) });
    expect((await ask("openai", format)).body).toBe(body);
    expect((await statusOf("openai")).answers.lastFailure).toMatchObject({ status: 0 });
  });
});

describe("the limits", () => {
  it("one daily cap counts every provider, and refuses in the shape of each format", async () => {
    const { ask, seen } = await setUp({ model: { daily_cap_usd: 3 } });
    for (const [provider, format] of [
      ["anthropic", "messages"],
      ["openai", "responses"],
      ["gateway", "chat"],
    ])
      expect((await ask(provider, format)).status).toBe(200);
    const replies = await Promise.all(ALL.map((format) => ask("foundry", format)));
    const error = { type: "billing_error", message: expect.stringContaining("daily spending cap of $3") };
    const ofOpenai = [402, { error: { ...error, param: null, code: "daily-cap" } }];
    expect(replies.map(({ status, body }) => [status, JSON.parse(body)])).toEqual([
      [402, { type: "error", error }],
      ofOpenai,
      ofOpenai,
    ]);
    expect(seen).toHaveLength(3);
  });

  it("a subscription neither lifts another provider's cap nor uses it up", async () => {
    const prices = { dear: { input: 1, output: 2400 } };
    const { gate, ask, seen, statusOf } = await setUp({ model: { prices, providers: ["gateway"] } });
    gate.store.storeModel({ kind: "subscription", token: "sk-ant-oat01-made-up" });
    const statuses = [];
    for (const provider of ["anthropic", "gateway", "gateway", "anthropic"]) {
      statuses.push((await ask(provider, "messages", { model: "dear" })).status);
      gate.restart();
    }
    expect(statuses).toEqual([200, 200, 402, 200]);
    expect(JSON.stringify(seen[1])).not.toMatch(/oat01|oauth/);
    expect((await statusOf("anthropic")).spend).toMatchObject({ usd: 180, capUsd: null });
    expect((await statusOf("gateway")).spend).toMatchObject({ usd: 60, capUsd: 50 });
    const rows = (provider) => gate.status().then((status) => describeLogins(status, 0, provider).join("\n"));
    expect(await rows("gateway")).toMatch(
      /^Model,gateway: logged in.*\nSpend,\$60.00 of \$50.00 today \(UTC\); the cap is reached/,
    );
    expect(await rows("anthropic")).toMatch(/Provider,gateway: .*\$60.00 of \$50.00.*\nSpend,.*no daily cap/);
  });

  it("a task's budget holds at any provider", async () => {
    const { gate, ask } = await setUp();
    gate.limits().setOpen([{ id: "s1", allowanceUsd: 1 }]);
    const headers = { authorization: `Bearer ${PLACEHOLDER}.s1.${PLACEHOLDER}` };
    expect((await ask("openai", "responses", {}, headers)).status).toBe(200);
    expect(ruleOf(await ask("gateway", "chat", {}, headers))).toBe("task-budget");
  });

  it("an account with no credit is told from one that is asked too often", async () => {
    const types = ["requests", "insufficient_quota"];
    const answer = (response) =>
      response.writeHead(429).end(JSON.stringify({ error: { message: "No.", type: types.shift() } }));
    const { ask, statusOf } = await setUp({ answer });
    for (const noCredit of [false, true]) {
      await ask("openai", "responses");
      expect((await statusOf("openai")).answers.lastFailure).toMatchObject({ status: 429, noCredit });
    }
  });
});

describe("a provider that may finish a reply that nobody reads", () => {
  const started = (response, then) => response.writeHead(200, STREAM).write(events({ choices: [] }), then);
  const LIMIT = { max_tokens: 25_000 };

  it.each([
    ["gateway", "before the reply", 1],
    ["gateway", "in the reply", 1],
    ["openai", "in the reply", 0],
  ])("at %s, hanging up %s costs $%d", async (provider, when, usd) => {
    let closed;
    const answer = (response) => {
      closed = once(response, "close");
      if (when === "in the reply") started(response);
    };
    const { gate, order, seen, spent } = await setUp({ answer });
    const sent = gate.begin(MODEL_HOST, `/providers/${provider}/v1/chat/completions`, { body: order(LIMIT) });
    sent.on("error", () => {});
    if (when === "in the reply") (await once(sent, "response"))[0].on("error", () => {});
    await expect.poll(() => seen.length).toBe(1);
    sent.destroy();
    await closed;
    await expect.poll(spent).toBeCloseTo(usd, 1);
  });

  it("a stream that the provider breaks is charged only by estimate", async () => {
    const { ask, spent, statusOf } = await setUp({ answer: (response) => started(response, () => response.destroy()) });
    await ask("gateway", "chat", LIMIT).catch(() => {});
    await expect.poll(async () => (await statusOf("gateway")).answers.lastFailure?.status).toBe(0);
    expect(await spent()).toBeLessThan(0.05);
  });
});
