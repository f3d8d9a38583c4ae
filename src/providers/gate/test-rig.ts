// A gate on loopback that has a login for each kind of provider, and a server that answers for them all.
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { loopbackGate } from "../../../lab/loopback-gate.ts";
import { MODEL_HOST } from "../../box/paths.ts";
import { focusOnProvider } from "../../login/status.ts";
import { type WireFormat, wireFormatSchema } from "../provider.ts";
import { findService } from "../services/index.ts";
import type { AddressOptions } from "../services/service.ts";

export const ALL = wireFormatSchema.options;
export const ADDRESSES: Record<string, AddressOptions> = {
  openai: {},
  bedrock: { region: "us-east-1" },
  foundry: { resource: "lab" },
  gateway: { url: "https://gateway.test/api/v1", format: ALL },
  local: { url: "http://nas.test:11434", format: ["chat"] },
};
export const PATHS = { messages: "messages", responses: "responses", chat: "chat/completions" };
export const STREAM = { "content-type": "text/event-stream" };
export const keyOf = (provider: string) => (provider === "local" ? "" : `key/of-${provider}`);
export const events = (...all: object[]) => all.map((data) => `data: ${JSON.stringify(data)}\n\n`).join("");
export const ruleOf = ({ headers }: { headers: IncomingHttpHeaders }) => headers["x-walledbox-rule"];

export const completed = (response: object) => ({ type: "response.completed", response });
export const FINISHED = { choices: [{ delta: {}, finish_reason: "stop" }] };
/** 25,000 tokens of output, which are a dollar at $40 a million. */
export const WHOLE = {
  messages: events(
    { type: "message_start", message: { usage: {} } },
    { type: "message_delta", usage: { output_tokens: 25_000 } },
  ),
  responses: events(completed({ usage: { input_tokens: 0, output_tokens: 25_000 } })),
  chat: `${events(FINISHED, { choices: [], usage: { prompt_tokens: 0, completion_tokens: 25_000 } })}data: [DONE]\n\n`,
};
export const streaming = (body?: string) => (response: ServerResponse) => response.writeHead(200, STREAM).end(body);

function oneDollar(response: ServerResponse, { url = "" }: IncomingMessage): void {
  streaming(Object.entries(WHOLE).find(([format]) => url.includes(format))?.[1])(response);
}

export async function setUp({ model = {}, network = {}, answer = oneDollar } = {}) {
  const seen: object[] = [];
  const walls = { network, model: { providers: Object.keys(ADDRESSES), ...model } };
  const gate = await loopbackGate(walls, async (request, response) => {
    seen.push({ url: request.url, headers: request.headers, body: await text(request) });
    answer(response, request);
  });
  onTestFinished(gate.close);
  gate.store.storeModel({ kind: "api-key", token: keyOf("anthropic") });
  for (const [name, options] of Object.entries(ADDRESSES))
    gate.store.storeProvider(name, { ...findService(name).address(options), token: keyOf(name) });
  const order = (extra?: object) => ({ model: "gpt-6.3-astra", stream: true, ...extra });
  const ask = (provider: string, format: WireFormat, extra = {}, headers = {}) =>
    gate.call(MODEL_HOST, `/providers/${provider}/v1/${PATHS[format]}`, { body: order(extra), headers });
  const spent = async () => (await gate.status()).spend?.usd;
  const statusOf = async (provider: string) => focusOnProvider(await gate.status(), provider);
  return { gate, seen, ask, order, spent, statusOf };
}
