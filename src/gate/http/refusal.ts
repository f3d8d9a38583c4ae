import { type ServerResponse, STATUS_CODES } from "node:http";
import { explain, type Subject } from "../../policy/explain.ts";
import type { Rule, Verdict } from "../../policy/rules.ts";
import { serialiseHead } from "./headers.ts";

const STATUSES: Partial<Record<Rule, number>> = {
  "bad-host": 400,
  "not-http": 400,
  "first-byte": 408,
  "header-size": 431,
  "too-many-connections": 503,
  "log-unwritable": 503,
};

export function pickStatus({ verdict, rule }: Verdict): number {
  return STATUSES[rule] ?? (verdict === "failed" ? 502 : 403);
}

function buildRefusal(verdict: Verdict, subject: Subject, error?: string) {
  const { reason, change } = explain(verdict.rule, subject);
  const outcome = verdict.verdict === "failed" ? "could not carry" : "refused";
  const body = `walledbox ${outcome} this request (rule: ${verdict.rule}).\n${reason}${error ? ` (${error})` : ""}\n${change}\n`;
  const status = pickStatus(verdict);
  return {
    status,
    // Many tools print the status line and nothing else.
    phrase: `${STATUS_CODES[status]} (walledbox: ${verdict.rule})`,
    headers: [
      ...["Content-Type", "text/plain; charset=utf-8", "Content-Length", String(Buffer.byteLength(body))],
      ...["Cache-Control", "no-store", "X-Walledbox-Rule", verdict.rule],
    ],
    body,
  };
}

export function answerRefusal(response: ServerResponse, verdict: Verdict, subject: Subject, error?: string): void {
  if (response.headersSent) return void response.destroy();
  const { status, phrase, headers, body } = buildRefusal(verdict, subject, error);
  response.writeHead(status, phrase, headers).end(body);
}

/** The same reply, for a connection that has no parsed request to answer. */
export function rawRefusal(verdict: Verdict): Buffer {
  const { status, phrase, headers, body } = buildRefusal(verdict, {});
  const head = serialiseHead(`HTTP/1.1 ${status} ${phrase}`, [...headers, "Connection", "close"]);
  return Buffer.concat([head, Buffer.from(body)]);
}
