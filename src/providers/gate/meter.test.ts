import { once } from "node:events";
import { brotliCompressSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { MODEL_HOST } from "../../box/paths.ts";
import { completed, events, FINISHED, PATHS, STREAM, setUp, streaming, WHOLE } from "./test-rig.ts";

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
