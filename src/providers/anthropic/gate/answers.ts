import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { tryParseJson } from "../../../lib/lines.ts";
import type { LoginStatus } from "../../../login/status.ts";
import { readErrorReply } from "./error-reply.ts";

type Answers = NonNullable<LoginStatus["answers"]>;

const MAX_ERROR_BYTES = 4096;

function toIsoTime(ms: number): string | undefined {
  const date = new Date(ms);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}

function waitsIn(headers: IncomingHttpHeaders, nowMs: number) {
  const isLimited = headers["anthropic-ratelimit-unified-status"] === "rejected";
  const after = headers["retry-after"] ?? "";
  return {
    resetsAt: isLimited ? toIsoTime(Number(headers["anthropic-ratelimit-unified-reset"]) * 1000) : undefined,
    retryAt: toIsoTime(/^[\d.]+$/.test(after) ? nowMs + Number(after) * 1000 : Date.parse(after)),
  };
}

/** How the model last answered requests for inference. Unlike a transcript, the box cannot forge it. */
export function answerRecord() {
  const answers: Answers = {};
  const now = () => new Date().toISOString();
  return {
    seen: (): Answers => answers,
    /** The last answer said that the account has no money to spend. */
    isOutOfMoney: () =>
      answers.lastFailure?.noCredit === true && answers.lastFailure.time > (answers.lastSuccessAt ?? ""),
    succeeded(): void {
      answers.lastSuccessAt = now();
    },
    /** No reply came, or it did not come whole. */
    broke(): void {
      answers.lastFailure = { time: now(), status: 0 };
    },
    /** Notes an error reply, and reads the start of its body as that flows to the box. */
    failed(reply: IncomingMessage, onRejected: () => void): void {
      const status = reply.statusCode ?? 0;
      const failure = { time: now(), status, ...waitsIn(reply.headers, Date.now()), noCredit: status === 402 };
      answers.lastFailure = failure;
      let start = "";
      reply.on("data", (chunk: Buffer) => {
        if (start.length > MAX_ERROR_BYTES) return;
        start += chunk.toString("latin1", 0, MAX_ERROR_BYTES);
        const { cause } = readErrorReply(status, tryParseJson(start));
        failure.noCredit ||= cause === "spending";
        if (cause === "credential" || cause === "workspace") onRejected();
      });
    },
  };
}
