import type { Spending } from "../providers/spending.ts";
import { sessionCosts } from "../providers/totals.ts";
import type { Run } from "./protocol.ts";

/** A run's cost, with each of its sessions brought up to date from the ledger. */
export function costOfRun(run: Run, ledger: Spending | undefined): Required<Pick<Run, "costUsd" | "sessionCosts">> {
  const charged = sessionCosts(ledger);
  // An older warden kept only the sum.
  const stored = Object.entries(run.sessionCosts ?? { [run.id]: run.costUsd });
  const costs = stored.map(([id, usd]) => [id, (id === run.id ? undefined : charged.get(id)) ?? usd] as const);
  return { costUsd: costs.reduce((sum, [, usd]) => sum + usd, 0), sessionCosts: Object.fromEntries(costs) };
}

export function withSessions(run: Run, sessions: { id: string; costUsd: number }[]): Run {
  const added = Object.fromEntries(sessions.map(({ id, costUsd }) => [id, costUsd]));
  const all = { ...run, sessionCosts: { ...costOfRun(run, undefined).sessionCosts, ...added } };
  return { ...all, ...costOfRun(all, undefined) };
}
