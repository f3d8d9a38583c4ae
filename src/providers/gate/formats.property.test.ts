import { Readable } from "node:stream";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { cuts, floods, inChunks, seeded, spoiled, textOf, withoutHanging } from "../../../lab/properties.ts";
import { priceTable } from "../prices/table.ts";
import { ceilingMicroUsd, costMicroUsd, NOTHING_READ } from "./cost.ts";
import { readErrorReply } from "./error-reply.ts";
import { FORMATS } from "./formats/index.ts";
import { readModelPath } from "./model-path.ts";
import { readModelRequest } from "./read-request.ts";
import { readUsage, withoutKey } from "./reply-reader.ts";

const prices = priceTable({ m: { input: 4, output: 20, cache_read: 1 }, half: { input: 4, output: 0 } });
const formats = fc.constantFrom("messages", "responses", "chat");
const read = (format, json) => readModelRequest(FORMATS[format], Buffer.from(json));
const INPUTS = { model: "m", maxTokens: 50_000, bodyBytes: 300, hasServerTools: false };

const words = textOf(["a", "é", "😀", "\n", "\r\n", "\u2028", '"', "data: ", '\n\ndata: {"type":"error"}\n\n']);
const tokens = fc.nat(50_000);
const replies = fc.record({ texts: fc.array(words, { maxLength: 4 }), input: tokens, cached: tokens, output: tokens });
const priceOf = ({ input, cached, output }) => input * 4 + cached + output * 20;

/** A reply as each API gives it: whole, and as the events of a stream. */
const WRITERS = {
  messages({ texts, input, cached, output }) {
    const usage = { input_tokens: input, cache_read_input_tokens: cached, output_tokens: output };
    const events = [
      { type: "message_start", message: { model: "m", usage: { ...usage, output_tokens: 0 } } },
      { type: "content_block_start", content_block: { type: "text" } },
      ...texts.map((text) => ({ type: "content_block_delta", delta: { text } })),
      { type: "message_delta", usage: { input_tokens: null, output_tokens: output } },
      { type: "message_stop" },
    ];
    return { events, whole: { type: "message", model: "m", content: texts, usage } };
  },
  responses({ texts, input, cached, output }) {
    const details = { cached_tokens: cached };
    const usage = { input_tokens: input + cached, input_tokens_details: details, output_tokens: output };
    const whole = { model: "m", status: "completed", output: [{ type: "message", content: texts }], usage };
    const deltas = texts.map((delta) => ({ type: "response.output_text.delta", delta }));
    return { events: [...deltas, { type: "response.completed", response: whole }], whole };
  },
  chat({ texts, input, cached, output }) {
    const details = { cached_tokens: cached };
    const usage = { prompt_tokens: input + cached, prompt_tokens_details: details, completion_tokens: output };
    const deltas = texts.map((content) => ({ model: "m", choices: [{ delta: { content } }] }));
    const whole = { model: "m", choices: [{ message: { content: texts.join("") }, finish_reason: "stop" }], usage };
    return { events: [...deltas, { choices: [{ finish_reason: "stop" }] }, { choices: [], usage }], whole };
  },
};
const asStream = (events, end = "\n") =>
  Buffer.from(events.map((event) => `: ping${end}event: e${end}data: ${JSON.stringify(event)}${end}${end}`).join(""));
const ENCODERS = {
  identity: (bytes) => bytes,
  gzip: gzipSync,
  br: (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }),
};

async function readingOf(format, chunks, type = "text/event-stream", encoding = "identity") {
  const headers = { "content-type": type, "content-encoding": encoding };
  let reading = NOTHING_READ;
  const reply = Object.assign(Readable.from(chunks), { headers });
  expect(await readUsage(reply, FORMATS[format], (next) => (reading = next))).toBe(true);
  return reading;
}

test("a reply costs what its usage says, whatever its text, framing, encoding and chunks", async () => {
  const framings = fc.constantFrom("\n", "\r\n", "whole", "mislabelled");
  const encodings = fc.constantFrom(...Object.keys(ENCODERS));
  const property = fc.asyncProperty(formats, replies, framings, encodings, cuts, async (...parts) => {
    const [format, reply, framing, encoding, places] = parts;
    const { events, whole } = WRITERS[format](reply);
    const isLabelled = framing.endsWith("\n");
    const body = framing === "whole" ? JSON.stringify(whole) : asStream(events, isLabelled ? framing : "\n");
    const chunks = inChunks(ENCODERS[encoding](Buffer.from(body)), places);
    const reading = await readingOf(format, chunks, isLabelled ? undefined : "application/json", encoding);
    expect(reading).toMatchObject({ final: true, ending: "whole" });
    expect(costMicroUsd(INPUTS, reading, 60_000, prices)).toBe(priceOf(reply));
    if (framing !== "whole") expect(reading.contentBytes).toBe(Buffer.byteLength(reply.texts.join("")));
  });
  await fc.assert(property, seeded(200));
});

test("a stream that is cut before its usage is never final, and never free", async () => {
  const property = fc.asyncProperty(formats, replies, fc.nat(), cuts, async (format, reply, place, places) => {
    const bytes = asStream(WRITERS[format](reply).events);
    const start = bytes.subarray(0, place % bytes.lastIndexOf('"usage"'));
    const reading = await readingOf(format, inChunks(start, places));
    expect(reading.final).toBe(false);
    const known = reading.usage ? priceOf({ ...reply, output: 0 }) : INPUTS.bodyBytes;
    const cost = costMicroUsd(INPUTS, reading, 0, prices);
    expect(cost).toBeGreaterThanOrEqual(known + Math.floor((reading.contentBytes / 3) * 20));
    expect(cost).toBeLessThanOrEqual(ceilingMicroUsd(INPUTS, reading, prices));
  });
  await fc.assert(property, seeded(150));
});

/** The ledger adds a cost and takes it away again, which must leave the day's total as it was. */
function expectCountable(microUsd) {
  expect(Number.isInteger(microUsd) && microUsd >= 0, String(microUsd)).toBe(true);
  expect(1 + microUsd * 1000 - microUsd * 1000).toBe(1);
}

test("no event of a stream makes a cost that the ledger cannot count", () => {
  const streams = fc.tuple(formats, replies).chain(([format, reply]) => {
    const { events } = WRITERS[format](reply);
    const lines = events.map((event) => fc.oneof(fc.constant(JSON.stringify(event)), spoiled(fc.constant(event))));
    return fc.tuple(fc.constant(format), fc.tuple(...lines));
  });
  const property = fc.property(streams, ([format, lines]) => {
    const reading = lines.map((line) => JSON.parse(line)).reduce(FORMATS[format].afterEvent, NOTHING_READ);
    expectCountable(costMicroUsd(INPUTS, reading, 1000, prices));
    expectCountable(ceilingMicroUsd(INPUTS, reading, prices));
  });
  fc.assert(property, seeded(400));
});

const LIMIT_KEYS = { messages: "max_tokens", responses: "max_output_tokens", chat: "max_completion_tokens" };
const requestIn = (format, content, fields = {}) => ({
  model: "m",
  [format === "responses" ? "input" : "messages"]: [{ role: "user", content }],
  ...fields,
});

test("no request makes an estimate that the ledger cannot count, or one that is free or above its ceiling", () => {
  const amounts = fc.oneof(fc.nat(200), fc.constantFrom(0.5, 1e6, 1e15, 1e30, 1e308));
  const requests = fc
    .record({ format: formats, model: fc.constantFrom("m", "half", "unknown"), limit: amounts, n: amounts, words })
    .chain(({ format, model, limit, n, words }) => {
      const fields = { model, [LIMIT_KEYS[format]]: limit, n, stream: true, tools: [{ type: "custom" }] };
      const request = fc.constant(requestIn(format, [{ type: "text", text: words }], fields));
      return fc.tuple(fc.constant(format), fc.oneof(request.map(JSON.stringify), spoiled(request)));
    });
  const property = fc.property(requests, fc.constantFrom(0, 0.05, 2000, Infinity), ([format, json], elapsedMs) => {
    const request = read(format, json);
    fc.pre(request !== undefined);
    const cost = costMicroUsd(request.inputs, NOTHING_READ, elapsedMs, prices);
    const ceiling = ceilingMicroUsd(request.inputs, NOTHING_READ, prices);
    for (const amount of [cost, ceiling]) expectCountable(amount);
    expect(cost).toBeGreaterThan(0);
    expect(cost).toBeLessThanOrEqual(ceiling);
  });
  fc.assert(property, seeded(500));
});

test("what is sent on is the request that was judged, and a Chat stream always asks for its usage", () => {
  const options = fc.oneof(fc.constant({ include_usage: false }), fc.jsonValue({ maxDepth: 1 }));
  const property = fc.property(formats, words, options, (format, content, stream_options) => {
    const json = JSON.stringify(requestIn(format, content, { stream: true, stream_options }));
    const { body, unmetered, outsideReach } = read(format, json.replace("{", '{"model":"dearer",'));
    const [sent, given] = [JSON.parse(body), JSON.parse(json)];
    expect([unmetered, outsideReach()]).toEqual([undefined, undefined]);
    if (format === "chat") given.stream_options = expect.objectContaining({ include_usage: true });
    expect(sent).toEqual(given);
    expect(String(body)).not.toContain("dearer");
  });
  fc.assert(property, seeded());
});

/** Puts `inner` under each of those keys in turn, among harmless neighbours. */
const nested = (inner, keys) =>
  keys.reduce((part, key) => ({ type: "custom", [key]: [{ type: "custom" }, part] }), inner);

test("a link or a rerouting is found at any depth", () => {
  const url = "https://files.test/a";
  const LINKS = {
    messages: { type: "image", source: { type: "url", url } },
    responses: { type: "input_image", image_url: url },
    chat: { type: "image_url", image_url: { url } },
  };
  const settings = fc.constantFrom({ api_base: url }, { model: `openai/${url}` }, { fallbacks: ["@preset/a"] });
  const paths = fc.array(fc.constantFrom("tools", "fallbacks"), { maxLength: 5 });
  const property = fc.property(formats, paths, settings, (format, keys, setting) => {
    const content = nested(LINKS[format], Array(keys.length).fill("content"));
    expect(read(format, JSON.stringify(requestIn(format, [content]))).outsideReach()).toBe("a file given by URL");
    expect(read(format, JSON.stringify(requestIn(format, "hi", nested(setting, keys)))).unmetered).toBeDefined();
  });
  fc.assert(property, seeded());
});

test.each(Object.keys(FORMATS))("a %s request of any depth, width or length is judged or refused", (format) => {
  const size = 200_000;
  const contents = [`${'[{"content":'.repeat(size / 4)}0${"}]".repeat(size / 4)}`, `[${"{},".repeat(size)}{}]`];
  const bodies = [
    ...contents.map((content) => JSON.stringify(requestIn(format, "HERE")).replace('"HERE"', content)),
    ...floods(["-", "-1", "/", "http"], size).map((model) => JSON.stringify(requestIn(format, "", { model }))),
  ];
  for (const json of bodies)
    withoutHanging(() => {
      const request = read(format, json);
      expect(request?.outsideReach()).toBeUndefined();
      if (request) expectCountable(ceilingMicroUsd(request.inputs, NOTHING_READ, prices));
    });
});

test("a path has a format only if it is exactly one of the paths for inference", () => {
  const noise = fc.oneof(fc.constant(""), textOf(["/", "/..", "%2e", "?", "#", ";", "\n", "A", "/providers/b"], 2));
  const providers = fc.constantFrom("", "/providers/a", "/providers/a-1");
  const paths = fc.constantFrom("/messages", "/messages/count_tokens?beta=true", "/responses", "/chat/completions");
  const property = fc.property(providers, paths, noise, fc.nat(), (prefix, ending, added, place) => {
    const plain = `${prefix}/v1${ending}`;
    const at = place % (plain.length + 1);
    const target = `${plain.slice(0, at)}${added}${plain.slice(at)}`;
    const { provider, path, format } = readModelPath(target);
    if (added === "") expect(format).toBeDefined();
    if (!format) return;
    expect(path).toBe(ending);
    expect(provider).toMatch(/^[a-z0-9-]+$/);
    expect([`/v1${path}`, `/providers/${provider}/v1${path}`]).toContain(target);
  });
  fc.assert(property, seeded(1000));
});

test("an error never shows the key, and the box's words in it never stop the box", () => {
  const keys = textOf(["k", "/", "+", "=", '"', "\\", "$&"], 12, 4).map((end) => `made-up-${end}`);
  const quotes = textOf(["Your credit balance is too low", "Invalid API Key", "Workspace a not found", "\n", " "]);
  const property = fc.property(keys, quotes, fc.constantFrom(400, 403, 429), (key, quote, status) => {
    const json = JSON.stringify({ error: { message: `Unknown: ${quote} ${key} ?key=${encodeURIComponent(key)}` } });
    for (const body of [json, json.replaceAll("/", "\\/"), key]) expect(withoutKey(body, key)).not.toContain("made-up");
    expect(readErrorReply(status, JSON.parse(json)).cause).toBeUndefined();
  });
  fc.assert(property, seeded());
});
