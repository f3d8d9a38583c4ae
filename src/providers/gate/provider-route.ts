import type { IncomingMessage } from "node:http";
import type { HoldBody } from "../../gate/held-body.ts";
import { answer, headersNamed, passReply } from "../../gate/pass-reply.ts";
import type { Exchange } from "../../gate/route.ts";
import { errorMessage } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import type { CredentialStore } from "../../login/credential-store.ts";
import { priceTable } from "../prices/table.ts";
import { DEFAULT_PROVIDER, FORMAT_TITLES, loginCommand, type WireFormat } from "../provider.ts";
import { findService } from "../services/index.ts";
import type { ProviderLogin } from "../services/service.ts";
import { admission, type Limits } from "./admission.ts";
import { answerRecord } from "./answers.ts";
import { FORMATS } from "./formats/index.ts";
import { type ModelRequest, readModelRequest } from "./read-request.ts";
import { refuse } from "./refusal.ts";
import { readErrorBody } from "./reply-reader.ts";
import { modelRequest } from "./upstream.ts";

const MAX_REQUEST_BYTES = 32 * 1024 ** 2;
// With no Location, a redirect leads nowhere. With no Content-Length, a reply that the gate drops cannot look whole.
const REPLY_HEADERS =
  /^((anthropic|x)-ratelimit-.+|retry-after(-ms)?|x-should-retry|(x-)?request-id|x-codex-turn-state|content-(type|encoding))$/;

export type Parts = Limits & {
  /** In allowlist mode the provider's servers must not fetch for the box what the gate would not. */
  refusesServerTools: boolean;
  store: CredentialStore;
  holdBody: HoldBody;
};

type Call = { exchange: Exchange; login: ProviderLogin; format: WireFormat; path: string; request: ModelRequest };

export type Provider = ReturnType<typeof providerRoute>;

/** Judges, signs, sends and meters the requests for one provider. */
export function providerRoute(name: string, parts: Parts) {
  const { walls, store } = parts;
  const { refuseForTask, meterFor, spend } = admission(name, parts);
  const answers = answerRecord();
  let rejectedLogin: string | undefined;
  // The same key, checked and stored again, deserves another try.
  const idOf = ({ token, storedAt }: ProviderLogin) => `${storedAt} ${token}`;

  function readLogin(): ProviderLogin | undefined {
    if (name === DEFAULT_PROVIDER) {
      const stored = store.model();
      return stored && { ...stored, url: walls.url, formats: ["messages"] };
    }
    const stored = store.provider(name);
    return stored && { ...stored, kind: "api-key" };
  }

  function loginFor(exchange: Exchange): ProviderLogin | undefined {
    let problem = name === DEFAULT_PROVIDER ? "No model login is stored." : `No login is stored for "${name}".`;
    try {
      const login = readLogin();
      if (login) return login;
    } catch (error) {
      problem = errorMessage(error);
    }
    refuse(exchange, "model-login", `${problem} The owner must run: ${loginCommand(name)}`);
    return undefined;
  }

  async function send({ exchange, login, format, path, request: { body, inputs } }: Call) {
    const headers = headersNamed(exchange.request.headers, FORMATS[format].requestHeaders);
    // The body was judged as JSON. A server that read it as a form would find other fields in it.
    headers["content-type"] = "application/json";
    const reply = await exchange.send(modelRequest(name, login, { format, path, model: inputs.model, headers, body }));
    if (reply) rejectedLogin = reply.statusCode === 401 ? idOf(login) : undefined;
    return reply;
  }

  const isError = (reply: IncomingMessage) => (reply.statusCode ?? 502) >= 300;

  function passError({ exchange }: Call, reply: IncomingMessage, body: string): void {
    const { "content-encoding": _, ...headers } = headersNamed(reply.headers, REPLY_HEADERS);
    answer(exchange.response, reply.statusCode ?? 502, headers, body);
  }

  async function countTokens(call: Call): Promise<void> {
    const reply = await send(call);
    if (!reply) return;
    if (isError(reply)) return passError(call, reply, await readErrorBody(reply, call.login.token));
    await passReply(reply, call.exchange.response, headersNamed(reply.headers, REPLY_HEADERS));
  }

  async function infer(call: Call): Promise<void> {
    const { exchange, login, format, request } = call;
    const prices = priceTable(walls.prices, { provider: name, url: login.url, isKeyless: login.token === "" });
    const meter = await meterFor(exchange, request.inputs, login.kind, prices);
    if (!meter) return;
    const { mayRunOn } = findService(name);
    const reply = await send(call).catch((error) => {
      meter.waive();
      throw error;
    });
    if (!reply) {
      answers.broke();
      if (mayRunOn) meter.expectFullOutput();
      return exchange.response.headersSent ? meter.waive() : meter.abandon();
    }
    if (isError(reply)) {
      meter.waive();
      const body = await readErrorBody(reply, login.token);
      // Claude Code retries a spending limit for minutes. The second such reply in a row ends that.
      if (reply.statusCode === 429 && answers.isOutOfMoney()) reply.headers["x-should-retry"] = "false";
      if (answers.failed(reply, body)) rejectedLogin = idOf(login);
      return passError(call, reply, body);
    }
    answers.succeeded();
    // First, so that it sees the reply before the gate breaks that off too.
    exchange.response.prependOnceListener("close", () => {
      if (mayRunOn && !reply.complete && !reply.destroyed) meter.expectFullOutput();
    });
    await passReply(reply, exchange.response, headersNamed(reply.headers, REPLY_HEADERS), async () => {
      const ending = await meter.follow(reply, FORMATS[format]);
      if (ending === "whole") answers.succeeded();
      else answers.broke();
      // OpenCode takes a stream that ends cleanly, but early, as a reason to ask again at once and for ever.
      return ending !== "cut";
    });
  }

  /** Undefined if it is refused. */
  async function readRequest(exchange: Exchange, format: WireFormat): Promise<ModelRequest | undefined> {
    const refused = (rule: Parameters<typeof refuse>[1], reason: string) => void refuse(exchange, rule, reason);
    const body = await parts.holdBody(exchange, MAX_REQUEST_BYTES);
    if (body === "gone") return undefined;
    if (body === "too-large") return refused("model-request-size", "The request is larger than 32 MiB.");
    if (body === "busy") return refused("model-busy", "Too many large requests are under way. Try again.");
    if (refuseForTask(exchange)) return undefined;
    const request = readModelRequest(FORMATS[format], body);
    if (!request)
      return refused("model-request", `The body must be a ${FORMAT_TITLES[format]} request, in plain JSON.`);
    if (request.unmetered)
      return refused("model-unmetered", `The gate cannot count the cost of a request with ${request.unmetered}.`);
    const reach = parts.refusesServerTools ? request.outsideReach() : undefined;
    if (reach === undefined) return request;
    const reason = `This box may reach only listed hosts, and ${shortened(reach, 80)} would pass around the list.`;
    return refused("model-server-tools", reason);
  }

  async function serve(exchange: Exchange, format: WireFormat, path: string): Promise<void> {
    const login = loginFor(exchange);
    if (!login) return;
    if (!login.formats.includes(format))
      return refuse(exchange, "model-path", `The provider "${name}" does not speak the ${FORMAT_TITLES[format]} API.`);
    const request = await readRequest(exchange, format);
    if (!request) return;
    const call = { exchange, login, format, path, request };
    // Counting tokens is free.
    await (path.includes("/count_tokens") ? countTokens(call) : infer(call));
  }

  function state() {
    const login = readLogin();
    if (!login) return undefined;
    const { formats, kind, token } = login;
    return { formats, login: { kind, rejected: idOf(login) === rejectedLogin }, isKeyless: token === "" };
  }

  return { name, serve, state, answers: answers.seen, spend };
}
