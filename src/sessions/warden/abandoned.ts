// The record of a session whose warden ended: by `stop`, `kill` or `apply`, with the engine, or in a crash.
import { sessionsIn } from "../../journal/sessions.ts";
import { readLedger } from "../../providers/control/read-ledger.ts";
import type { Spending } from "../../providers/spending.ts";
import { sessionCosts } from "../../providers/totals.ts";
import type { Warden } from "../../warden/context.ts";
import type { RunningSession } from "../loop-state.ts";
import { countCommits } from "./count-commits.ts";
import { recordEnd } from "./session-record.ts";

const SUMMARY = "The warden was stopped during this session.";

/** The cost of a session that an older warden began, which only the day's total shows. */
function spentSince({ before }: RunningSession, ledger: Spending): number {
  if (!before?.spend) return 0;
  return Math.max(ledger.microUsd / 1e6 - (before.spend.day === ledger.day ? before.spend.usd : 0), 0);
}

/** Records the end of the session, or of each session of the audit, wave or round, that has none. */
export async function recordAbandoned(warden: Warden, running: RunningSession): Promise<void> {
  const { engine, installed, journal } = warden;
  // Which worktree such a session had is not on record.
  const isInWorktree = running.kind === "wave" || running.kind === "task";
  const made = isInWorktree ? { commits: [], areCommitsUnknown: true } : await countCommits(warden, running);
  const ledger = await readLedger(engine, (await installed()).name);
  const costs = sessionCosts(ledger);
  const isReserved = running.kind === "audit" || isInWorktree;
  for (const { id, startedAt, endedAt } of sessionsIn(journal.events(), false)) {
    const startedAtMs = Date.parse(startedAt);
    if (endedAt || (isReserved ? startedAtMs < running.startedAtMs : id !== running.id)) continue;
    const costUsd = ledger && (costs.get(id) ?? spentSince(running, ledger));
    recordEnd(warden, { id, startedAtMs }, { outcome: "interrupted", summary: SUMMARY, ...made, costUsd });
  }
}
