import type { IncomingMessage } from "node:http";
import { MODEL_HOST } from "../../../box/paths.ts";
import type { HoldBody } from "../../../gate/held-body.ts";
import { answer, headersNamed, passReply } from "../../../gate/pass-reply.ts";
import type { Exchange, Route } from "../../../gate/route.ts";
import { errorMessage, explainError } from "../../../lib/failure.ts";
import { orElse } from "../../../lib/or-else.ts";
import { shortened } from "../../../lib/plain-text.ts";
import type { CredentialStore, ModelCredential } from "../../../login/gate/credential-store.ts";
import type { LoginStatus } from "../../../login/status.ts";
import { explain } from "../../../policy/explain.ts";
import { dailyCapUsd, type ModelWalls } from "../../../policy/model.ts";
import type { SessionLimits } from "../../gate/session-limits.ts";
import { sessionOfPlaceholder } from "../../placeholder.ts";
import { priceTable } from "../prices.ts";
import { answerRecord } from "./answers.ts";
import type { Budget } from "./budget.ts";
import { type CostInputs, ceilingMicroUsd } from "./cost.ts";
import { startMeter } from "./meter.ts";
import { readModelRequest } from "./read-request.ts";
import { refuse } from "./refusal.ts";
import { NOTHING_READ } from "./reply-reader.ts";
import { modelRequest } from "./upstream.ts";

const MAX_REQUEST_BYTES = 32 * 1024 ** 2;
const INFERENCE = /^\/v1\/messages(\/count_tokens)?(?:\?beta=true)?$/;
const REQUEST_HEADERS = /^(anthropic-.+|x-stainless-.+|x-claude-code-.+|x-app|accept|content-type|user-agent)$/;
const REPLY_HEADERS =
  /^(anthropic-ratelimit-.+|retry-after(-ms)?|x-should-retry|request-id|content-(type|length|encoding))$/;

type Parts = {
  walls: ModelWalls;
  /** In allowlist mode the vendor's servers must not fetch for the box what the gate would not. */
  refusesServerTools: boolean;
  store: CredentialStore;
  budget: Budget;
  limits: SessionLimits;
  holdBody: HoldBody;
};

function sessionOf({ request: { headers } }: Exchange): string | null {
  return sessionOfPlaceholder(String(headers["x-api-key"] ?? headers.authorization));
}

export function modelRoute({ walls, refusesServerTools, store, budget, limits, holdBody }: Parts) {
  const prices = priceTable(walls.prices);
  const answers = answerRecord();
  let rejectedLogin: string | undefined;
  // The same key, checked and stored again, deserves another try.
  const loginOf = ({ token, storedAt }: ModelCredential) => `${storedAt} ${token}`;

  function credentialFor(exchange: Exchange): ModelCredential | undefined {
    let problem = "No model login is stored.";
    try {
      const credential = store.model();
      if (credential) return credential;
    } catch (error) {
      problem = errorMessage(error);
    }
    refuse(exchange, "model-login", `${problem} The owner must run: walledbox login model`);
    return undefined;
  }

  /** Whether it did. The model is not asked, so this is no failure of its service for any other session. */
  function refuseForTask(exchange: Exchange): boolean {
    // A ledger that cannot be read refuses the request under its own rule.
    const rule = limits.findRefusal(sessionOf(exchange), (session) => orElse(() => budget.spentBy(session), 0));
    if (rule) refuse(exchange, rule, explain(rule, {}).reason);
    return rule !== undefined;
  }

  async function meterFor(exchange: Exchange, inputs: CostInputs, credential: ModelCredential) {
    const capUsd = dailyCapUsd(walls, credential.kind === "subscription");
    const hungUp = new AbortController();
    exchange.response.once("close", () => hungUp.abort());
    try {
      const cap = capUsd === null ? Infinity : Math.round(capUsd * 1e6);
      const spender = { session: sessionOf(exchange), login: credential.kind };
      const reservation = await budget.admit(
        cap,
        ceilingMicroUsd(inputs, NOTHING_READ, prices),
        hungUp.signal,
        spender,
      );
      if (typeof reservation === "object") {
        // It may have waited for its turn under the daily cap.
        if (!refuseForTask(exchange)) return startMeter(inputs, reservation, prices);
        orElse(() => reservation.close(0), undefined);
      }
      if (reservation === "capped") {
        const next = "It starts again at 00:00 UTC. The owner can raise model.daily_cap_usd in walls.toml.";
        refuse(exchange, "daily-cap", `This box has reached its daily spending cap of $${capUsd}. ${next}`);
      }
    } catch (error) {
      refuse(exchange, "spend-record", `Spending cannot be recorded, so none is allowed. ${explainError(error)}`);
    }
    return undefined;
  }

  async function send(exchange: Exchange, body: Buffer, credential: ModelCredential) {
    const headers = headersNamed(exchange.request.headers, REQUEST_HEADERS);
    const reply = await exchange.send(modelRequest(walls.url, credential, { target: exchange.target, headers, body }));
    if (reply) rejectedLogin = reply.statusCode === 401 ? loginOf(credential) : undefined;
    return reply;
  }

  const pass = (reply: IncomingMessage, { response }: Exchange) =>
    passReply(reply, response, headersNamed(reply.headers, REPLY_HEADERS));

  async function infer(exchange: Exchange, body: Buffer, credential: ModelCredential, inputs: CostInputs) {
    const meter = await meterFor(exchange, inputs, credential);
    if (!meter) return;
    const reply = await send(exchange, body, credential).catch((error) => {
      meter.waive();
      throw error;
    });
    if (!reply) {
      answers.broke();
      return exchange.response.headersSent ? meter.waive() : meter.abandon();
    }
    if ((reply.statusCode ?? 502) >= 300) {
      // Claude Code retries a spending limit for minutes. Only the body shows one, so the second reply ends that.
      if (reply.statusCode === 429 && answers.isOutOfMoney()) reply.headers["x-should-retry"] = "false";
      answers.failed(reply, () => {
        rejectedLogin = loginOf(credential);
      });
      meter.waive();
      return pass(reply, exchange);
    }
    answers.succeeded();
    // First, so that each chunk is on its way to the box before it is read.
    const passed = pass(reply, exchange);
    const followed = meter.follow(reply).then((isWhole) => (isWhole ? answers.succeeded() : answers.broke()));
    await Promise.all([followed, passed]);
  }

  async function serve(exchange: Exchange): Promise<void> {
    const { request, response, target } = exchange;
    // Claude Code's test of the connection, which is content with any answer.
    if (request.method === "HEAD" && target === "/api/hello") return answer(response, 200, {}, "");
    const path = request.method === "POST" ? INFERENCE.exec(target) : null;
    if (!path) return refuse(exchange, "model-path", "Only POST /v1/messages and its count_tokens reach the model.");
    const credential = credentialFor(exchange);
    if (!credential) return;

    const body = await holdBody(exchange, MAX_REQUEST_BYTES);
    if (body === "gone") return;
    if (body === "too-large") return refuse(exchange, "model-request-size", "The request is larger than 32 MiB.");
    if (body === "busy") return refuse(exchange, "model-busy", "Too many large requests are under way. Try again.");
    if (refuseForTask(exchange)) return;
    const read = readModelRequest(body);
    if (!read) return refuse(exchange, "model-request", "The body must be a Messages request, in plain JSON.");
    const reach = refusesServerTools ? read.outsideReach() : undefined;
    if (reach) {
      const reason = `This box may reach only listed hosts, and ${shortened(reach, 80)} would pass around the list.`;
      return refuse(exchange, "model-server-tools", reason);
    }
    if (path[1] === undefined) return infer(exchange, body, credential, read.inputs);
    // Counting tokens is free.
    const reply = await send(exchange, body, credential);
    if (reply) await pass(reply, exchange);
  }

  return {
    route: { serves: (host) => host === MODEL_HOST, serve } satisfies Route,
    answers: answers.seen,
    login(): LoginStatus["model"] {
      const credential = store.model();
      return credential ? { kind: credential.kind, rejected: loginOf(credential) === rejectedLogin } : null;
    },
    spend(isSubscription: boolean): LoginStatus["spend"] {
      const { day, microUsd } = budget.today();
      return { day, usd: microUsd / 1e6, capUsd: dailyCapUsd(walls, isSubscription) };
    },
  };
}
