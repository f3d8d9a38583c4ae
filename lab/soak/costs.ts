// Compares three accounts of a soak's costs: the model's, the gate's and the warden's. Amounts are millionths of a dollar.
import { LIST_PRICES } from "../../src/providers/prices/list.ts";
import { type Cost, sumMicroUsd } from "../../src/providers/spending.ts";
import type { Served } from "../hosts/model-bill.ts";

/** As docs/sessions.md and the gate have it, for a request whose reply the gate did not see to its end. */
const ESTIMATE = { bytesPerToken: 3, outputTokensPerSecond: 100, extraSeconds: 2 };
/** The task of `run`, repairs and sessions that free space, which have no worktree to tell them apart. */
const OTHER = "other";

export type Accounts = {
  served: Served[];
  ledger: Cost[];
  /** `isCut` if it did not succeed, or if the gate was ended while it ran. */
  sessions: { id: string; task?: string; costUsd: number; isCut: boolean }[];
  /** The queued tasks. */
  tasks: { id: string; costUsd: number }[];
};

const sum = (amounts: number[]) => amounts.reduce((total, amount) => total + amount, 0);
const micro = (usd: number) => Math.round(usd * 1e6);

function price(model: string, inputTokens: number, outputTokens: number): number {
  const rates = LIST_PRICES[model.replace(/-\d{8}$/, "")];
  if (!rates) throw new Error(`The model "${model}" has no list price.`);
  return Math.round(inputTokens * rates.input + outputTokens * rates.output);
}

/** The most that the two sides can differ over one request: its price, or the gate's estimate of it. */
function mostInDoubt({ model, inputTokens, outputTokens, requestBytes, seconds }: Served): number {
  const input = Math.max(inputTokens, requestBytes / ESTIMATE.bytesPerToken);
  return price(
    model,
    input,
    Math.max(outputTokens, (seconds + ESTIMATE.extraSeconds) * ESTIMATE.outputTokensPerSecond),
  );
}

/** With no broken reply and no session that was cut, nothing is allowed. Each of those allows one request. */
function compare(task: string, { served, ledger, sessions }: Accounts) {
  const ownSessions = sessions.filter((session) => (session.task ?? OTHER) === task);
  const taskOf = (id: Cost["session"]) => sessions.find((session) => session.id === id)?.task ?? OTHER;
  const replies = served.filter((reply) => (reply.task ?? OTHER) === task && reply.status === 200);
  const doubts = replies.filter(({ isWhole }) => !isWhole).length + ownSessions.filter(({ isCut }) => isCut).length;
  return {
    task,
    served: sum(replies.map(({ model, inputTokens, outputTokens }) => price(model, inputTokens, outputTokens))),
    charged: sumMicroUsd(ledger.filter(({ session }) => taskOf(session) === task)),
    allowed: doubts * Math.max(0, ...replies.map(mostInDoubt)),
  };
}

export function compareCosts(accounts: Accounts) {
  const { served, ledger, sessions, tasks } = accounts;
  const names = new Set([
    OTHER,
    ...tasks.map(({ id }) => id),
    ...[...served, ...sessions].flatMap(({ task }) => task ?? []),
  ]);
  const groups = [...names].map((task) => compare(task, accounts));
  const inLedger = (id: string) => sumMicroUsd(ledger.filter(({ session }) => session === id));
  // The released gate kept only a total, so its sessions are in no line of their own.
  const ofRelease = sumMicroUsd(ledger.filter(({ session }) => session === undefined));
  const ofSessions = sum(sessions.map(({ costUsd }) => micro(costUsd)));

  const problems = [
    ...groups
      .filter(({ served, charged, allowed }) => Math.abs(charged - served) > allowed)
      .map((group) => `the ledger differs from what the model served: ${JSON.stringify(group)}`),
    ...tasks
      .filter(({ id, costUsd }) => micro(costUsd) !== groups.find(({ task }) => task === id)?.charged)
      .map(({ id }) => `the cost of ${id} is not the ledger's`),
    ...sessions
      .filter(({ id, costUsd }) => micro(costUsd) !== inLedger(id))
      .map(({ id }) => `the cost of the session ${id} is not the ledger's`),
    ...(ofRelease + ofSessions === sumMicroUsd(ledger) ? [] : ["the ledger has costs that belong to no session"]),
  ];
  const differing = groups.filter(({ served, charged }) => served !== charged);
  const figures = {
    requests: served.length,
    servedUsd: sum(groups.map((group) => group.served)) / 1e6,
    ledgerUsd: sumMicroUsd(ledger) / 1e6,
    releaseUsd: ofRelease / 1e6,
    sessionsUsd: ofSessions / 1e6,
    tasksUsd: sum(tasks.map(({ costUsd }) => micro(costUsd))) / 1e6,
    exactTasks: tasks.filter(({ id }) => !differing.some(({ task }) => task === id)).length,
    /** In millionths, each with what the faults allow. */
    differing,
  };
  return { figures, problems };
}
