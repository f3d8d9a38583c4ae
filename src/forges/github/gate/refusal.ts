import { answer } from "../../../gate/pass-reply.ts";
import type { Exchange } from "../../../gate/route.ts";
import { API_HOST } from "../hosts.ts";
import type { Refusal } from "../refusal.ts";

export const NO_LOGIN: Refusal = {
  rule: "github-login",
  reason: "this needs a GitHub login; the owner can run: walledbox login github",
};

export const NOT_PUBLIC: Refusal = {
  rule: "github-login",
  reason: "this is not public or does not exist, and the gate adds a login only for the box's own repository",
};

export const REJECTED_LOGIN: Refusal = {
  rule: "github-login",
  reason: "GitHub rejected the stored token, which may have expired; the owner can run: walledbox login github",
};

/** Answers in the form that the client shows: git prints plain text, and gh and git-lfs print a JSON message. */
export function refuse(exchange: Exchange, { rule, reason }: Refusal): void {
  exchange.refused(rule);
  const message = `walledbox: ${reason}`;
  const isJson = exchange.host === API_HOST || exchange.target.includes("/info/lfs/");
  const type = isJson ? "application/json" : "text/plain; charset=utf-8";
  const headers = { "content-type": type, "x-walledbox-rule": rule };
  answer(exchange.response, 403, headers, isJson ? JSON.stringify({ message }) : `${message}\n`);
}
