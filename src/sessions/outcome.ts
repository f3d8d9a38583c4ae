import type { AgentResult } from "../agents/agent.ts";
import type { Outcome } from "../journal/entry.ts";
import type { LoginStatus } from "../login/status.ts";

export type StoppedPart = "engine" | "box" | "gate";

export type SessionFacts = {
  startedAtMs: number;
  endedAtMs: number;
  /** The last result that the agent gave. */
  result: AgentResult | undefined;
  /** Why the warden ended the session, if it did. */
  endedFor: "silence" | "length" | "interruption" | undefined;
  /** What stopped or restarted under it. */
  stopped?: StoppedPart;
  /** Whether one of the agent's settings denied a call, removed a tool or stopped the session. */
  settings?: { isRestricted: boolean; isStopped: boolean };
  /** It made a commit, or something of it reached GitHub. */
  hasDelivered: boolean;
  /** What the gate charged to it. */
  costUsd: number | undefined;
  /** Its task's budget is spent, so the gate refuses its requests. */
  isBudgetSpent?: boolean;
  /** Other sessions ran beside it, so the gate's last answers may have been to them. */
  isShared?: boolean;
  /** What the gate says afterwards. Limits, logins and money are judged by this, since the box can forge its result. */
  gate: LoginStatus | undefined;
};

export type Verdict = {
  outcome: Outcome;
  /** The gate saw the model answer. */
  hasReachedModel: boolean;
  /** When the model's service said to come back. */
  retryAtMs?: number;
  /**
   * `credit`: it is the account that is out of money, not the day's cap. `refusal`: the model refused the request.
   * `budget`: its task's budget is spent.
   */
  cause?: "credit" | "refusal" | "budget";
  /** What cut an interrupted session short, unless the warden did. */
  stopped?: StoppedPart;
};

type ModelFailure = NonNullable<NonNullable<LoginStatus["answers"]>["lastFailure"]>;

const timeOf = (text: string | undefined) => Date.parse(text ?? "") || undefined;

export function isCapReached({ spend }: LoginStatus): boolean {
  return spend !== undefined && spend.capUsd !== null && spend.usd >= spend.capUsd;
}

function verdictOn({ status, resetsAt, retryAt, noCredit }: ModelFailure): Omit<Verdict, "hasReachedModel"> {
  if (status === 401) return { outcome: "needs-login" };
  if (noCredit) return { outcome: "out-of-money", cause: "credit" };
  if (resetsAt) return { outcome: "limit", retryAtMs: timeOf(resetsAt) };
  const isPassing = status >= 500 || [0, 408, 429].includes(status);
  return isPassing ? { outcome: "back-off", retryAtMs: timeOf(retryAt) } : { outcome: "failed", cause: "refusal" };
}

/** A time that the gate gave, if it fell in the session. After the clock was set back, an old one lies ahead. */
function timeInSession(text: string | undefined, { startedAtMs, endedAtMs }: SessionFacts): number | undefined {
  const timeMs = timeOf(text) ?? -Infinity;
  return timeMs >= startedAtMs && timeMs <= endedAtMs ? timeMs : undefined;
}

/** The failure of the model's service that ended the session, if the gate saw one. */
function endingFailure(facts: SessionFacts): ModelFailure | undefined {
  const { gate, result } = facts;
  const failure = gate?.answers?.lastFailure;
  const failedAtMs = timeInSession(failure?.time, facts);
  if (failedAtMs === undefined) return undefined;
  // The gate has seen the service fail, and only the agent can say which of the failures was its own.
  if (facts.isShared && result?.apiStatus !== undefined && result.apiStatus !== failure?.status)
    return { time: "", status: result.apiStatus };
  // The agent's side requests can succeed after the one that ends it has failed.
  if (result?.apiError !== undefined || result?.apiStatus !== undefined) return failure;
  // An agent that ended by itself, with no word of the model, did not end of another's failure.
  if (facts.isShared && !facts.endedFor) return undefined;
  // A request is also cut when the agent is killed, which is no fault of the model's.
  if (failure?.status === 0) return undefined;
  return failedAtMs >= (timeInSession(gate?.answers?.lastSuccessAt, facts) ?? 0) ? failure : undefined;
}

/** A trusted box goes past the gate, so there is only its own word. */
function byOwnAccount({ result, endedFor, hasDelivered }: SessionFacts): Verdict {
  if (result ? !result.isError : endedFor === "length" && hasDelivered)
    return { outcome: "success", hasReachedModel: true };
  if (!result?.apiError && !result?.apiStatus)
    return { outcome: endedFor ? "stalled" : "failed", hasReachedModel: false };
  const status = result.apiStatus ?? (/auth|token|login/.test(result.apiError ?? "") ? 401 : 0);
  return { ...verdictOn({ time: "", status }), hasReachedModel: false };
}

/** For a session that cost nothing. Beside others, the gate's last answer counts only if the agent ended well. */
function wasAnswered(facts: SessionFacts): boolean {
  const mayBeOwn = !facts.isShared || facts.result?.isError === false;
  return mayBeOwn && timeInSession(facts.gate?.answers?.lastSuccessAt, facts) !== undefined;
}

function judgeEnding(facts: SessionFacts): Verdict {
  const { result, endedFor, gate, stopped } = facts;
  const hasReachedModel = (facts.costUsd ?? 0) > 0 || wasAnswered(facts);
  const named = (outcome: Outcome) => ({ outcome, hasReachedModel });

  if (endedFor === "interruption") return named("interrupted");
  const interrupted = { ...named("interrupted"), stopped };
  if (stopped === "engine" || stopped === "box") return interrupted;
  if (gate?.isNative) return byOwnAccount(facts);
  // A hook that blocks the prompt ends in "success" too, with no word to the model.
  if (result && !result.isError && (hasReachedModel || !gate)) return named("success");
  if (endedFor === "length" && facts.hasDelivered) return named("success");
  if (facts.isBudgetSpent) return { ...named("interrupted"), cause: "budget" };
  if (!gate) return stopped ? interrupted : named("back-off");
  if (!gate.model || gate.model.rejected) return named("needs-login");
  if (!gate.spend || isCapReached(gate)) return named("out-of-money");
  const failure = endingFailure(facts);
  if (failure) return { ...verdictOn(failure), hasReachedModel };
  // A session that reached the model through the new gate had got over the restart.
  if (stopped && !gate.answers?.lastSuccessAt) return interrupted;
  return named(endedFor ? "stalled" : "failed");
}

/** Names how a session went. The agent's words have no say in it. */
export function judgeSession(facts: SessionFacts): Verdict {
  const verdict = judgeEnding(facts);
  // A denied call did not hold up a session that delivered work. The owner is told of the setting all the same.
  const isHeldUp = facts.settings?.isStopped || (facts.settings?.isRestricted && !facts.hasDelivered);
  return verdict.outcome === "success" && isHeldUp ? { ...verdict, outcome: "restricted" } : verdict;
}
