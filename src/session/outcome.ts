import type { AgentEvent } from "../agent/events.ts";
import type { Outcome } from "../messages/journal-entry.ts";
import type { LoginStatus } from "../messages/login-status.ts";

export type SessionFacts = {
  /** The last result that Claude Code gave. */
  result: Extract<AgentEvent, { type: "result" }> | undefined;
  /** Why the warden ended the session, if it did. */
  endedFor: "silence" | "interruption" | undefined;
  /** What the gate says afterwards. Logins and money are judged by this, because the box can forge its result. */
  gate: LoginStatus | undefined;
};

export function outcomeOf({ result, endedFor, gate }: SessionFacts): Outcome {
  if (endedFor === "interruption") return "interrupted";
  if (result && !result.isError) return "success";
  if (gate && (!gate.model || gate.model.rejected)) return "needs-login";
  if (gate?.spend && gate.spend.usd >= (gate.spend.capUsd ?? Infinity)) return "out-of-money";
  if (!result) return endedFor === "silence" ? "stalled" : "failed";
  if (result.apiError === "usage_limit_reached") return "limit";
  const isPassing = result.apiStatus === 429 || (result.apiStatus ?? 0) >= 500;
  return isPassing || ["connection_failed", "request_timeout"].includes(result.apiError ?? "") ? "back-off" : "failed";
}
