// Every attempt that was begun on this machine. Whoever tries often enough ships by luck, so a report says how often.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Home } from "../../config/home.ts";
import { FORMAT, parseStored } from "../../lib/format.ts";
import { VERDICTS, type Verdict } from "../rule/decide.ts";
import { writeWhole } from "../write-whole.ts";
import type { Attempt } from "./attempt.ts";

const entrySchema = z.object({
  format: z.literal(FORMAT),
  id: z.string(),
  startedAt: z.string(),
  baseline: z.string().nullable(),
  candidate: z.string().nullable(),
  /** Null if it was never finished. */
  verdict: z.enum(VERDICTS).nullable(),
});

export type EarlierAttempt = { startedAt: string; verdict: Verdict | null; isSameCandidate: boolean };

const folderOf = (home: Home) => join(home.evals, "history");

export function noteAttempt(home: Home, attempt: Attempt, verdict: Verdict | null): void {
  const { id, startedAt } = attempt.state();
  const { baseline, candidate } = attempt.plan;
  const entry = { format: FORMAT, id, startedAt, baseline: baseline.hash, candidate: candidate.hash, verdict };
  mkdirSync(folderOf(home), { recursive: true });
  writeWhole(join(folderOf(home), `${id}.json`), JSON.stringify(entry));
}

/** The other attempts with this candidate, or with any candidate against this baseline, oldest first. */
export function earlierAttempts(home: Home, attempt: Attempt): EarlierAttempt[] {
  const { baseline, candidate } = attempt.plan;
  const names = existsSync(folderOf(home)) ? readdirSync(folderOf(home)).filter((name) => name.endsWith(".json")) : [];
  return names
    .map((name) => join(folderOf(home), name))
    .map((path) => parseStored(entrySchema, readFileSync(path, "utf8"), path))
    .filter((entry) => entry.id !== attempt.state().id && entry.baseline !== entry.candidate)
    .filter((entry) => entry.candidate === candidate.hash || entry.baseline === baseline.hash)
    .sort((a, b) => a.startedAt.localeCompare(b.startedAt))
    .map((entry) => ({
      startedAt: entry.startedAt,
      verdict: entry.verdict,
      isSameCandidate: entry.candidate === candidate.hash,
    }));
}
