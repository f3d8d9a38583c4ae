import { join } from "node:path";
import * as z from "zod";
import type { Home } from "../../config/home.ts";
import { defineRecord } from "../../lib/record.ts";
import { listRecords, loadRecord, saveRecord } from "../../lib/state-file.ts";
import { hashValue } from "../digest.ts";
import { hasOneAgent, plannedAgent } from "../plan/agents.ts";
import type { Plan } from "../plan/plan.ts";
import { VERDICTS, type Verdict } from "../rule/decide.ts";
import type { Arm } from "../rule/row.ts";
import type { Attempt } from "./attempt.ts";

const entrySchema = z.object({
  format: z.literal(1),
  id: z.string(),
  startedAt: z.string(),
  baseline: z.string().nullable(),
  candidate: z.string().nullable(),
  /** Null if it was never finished. */
  verdict: z.enum(VERDICTS).nullable(),
});

export const historyRecord = defineRecord({
  name: "The record of an earlier eval",
  schema: entrySchema,
  next: "Reports no longer count it among the earlier attempts.",
});

export type EarlierAttempt = { startedAt: string; verdict: Verdict | null; isSameCandidate: boolean };

const historyFolder = (home: Home) => join(home.evals, "history");

/** What each arm is known by. In a comparison of agents, its harness alone does not say. */
function keysOf(plan: Plan): Record<Arm, string | null> {
  const keyOf = (arm: Arm) =>
    hasOneAgent(plan) ? plan[arm].hash : hashValue([plan[arm].hash, plannedAgent(plan, arm)]);
  return { baseline: keyOf("baseline"), candidate: keyOf("candidate") };
}

export function noteAttempt(home: Home, attempt: Attempt, verdict: Verdict | null): void {
  const { id, startedAt } = attempt.state();
  const entry = { id, startedAt, ...keysOf(attempt.plan), verdict };
  saveRecord(historyRecord, join(historyFolder(home), `${id}.json`), entry);
}

/** The other attempts with this candidate, or with any candidate against this baseline, oldest first. */
export function earlierAttempts(home: Home, attempt: Attempt): EarlierAttempt[] {
  const { baseline, candidate } = keysOf(attempt.plan);
  return listRecords(historyFolder(home))
    .flatMap((path) => loadRecord(historyRecord, path) ?? [])
    .filter((entry) => entry.id !== attempt.state().id && entry.baseline !== entry.candidate)
    .filter((entry) => entry.candidate === candidate || entry.baseline === baseline)
    .sort((a, b) => a.startedAt.localeCompare(b.startedAt))
    .map((entry) => ({
      startedAt: entry.startedAt,
      verdict: entry.verdict,
      isSameCandidate: entry.candidate === candidate,
    }));
}
