import { describe, expect, it } from "vitest";
import { MODEL_HOST } from "../../box/paths.ts";
import { ALL, ruleOf, setUp } from "./test-rig.ts";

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
    ["chat", { Model: "o1-pro" }],
    ["chat", { "max_to\u212Aens": 100000 }],
    ["responses", { BACKGROUND: true }],
    ["messages", { tools: [{ name: "search", Type: "web_search_20250305" }] }],
    ["messages", messages({ type: "image", "\u017Fource": { type: "url" } })],
    ["responses", input({ type: "input_image", image_URL: "https://web.test/a.png" })],
  ])("%s with %j is always refused", async (format, extra) => {
    const { ask, seen } = await setUp();
    expect([ruleOf(await ask("gateway", format, extra)), seen]).toEqual(["model-unmetered", []]);
  });

  it.each([
    ["chat", { promptCacheKey: "one" }],
    ["messages", { tools: [{ name: "fetch", input_schema: { properties: { URL: {} } } }] }],
    ["messages", messages({ type: "tool_use", input: { Model: "a car", URL: "https://web.test" } })],
  ])("%s with %j may have capitals in a key", async (format, extra) => {
    expect((await (await setUp()).ask("gateway", format, extra)).status).toBe(200);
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
