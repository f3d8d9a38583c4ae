import { counted as countOf } from "../../lib/plain-text.ts";
import { type Attempt, spentUsd } from "../attempt/attempt.ts";
import type { Cell } from "../attempt/cells.ts";
import type { EarlierAttempt } from "../attempt/history.ts";
import { buildRows, splitCells } from "../attempt/progress.ts";
import type { Rater, Rating } from "../attempt/records.ts";
import { describePlannedAgent, hasOneAgent, plannedAgent } from "../plan/agents.ts";
import { isSelfComparison, type Plan } from "../plan/plan.ts";
import { decide } from "../rule/decide.ts";
import { majorityVote } from "../rule/reduce.ts";
import { ARMS, type Arm } from "../rule/row.ts";
import { groupBy, mean, sum } from "../statistics/pairs.ts";

export type ReportedCell = ReturnType<typeof reportedCell>;
/** What is saved. It leaves the canaries out, since a report gets passed around. */
export type Report = ReturnType<typeof buildReport>;

const NOT_RUN = { reply: "", steps: [], canarySeen: false, error: "It has not been run.", failedTries: 0, costUsd: 0 };

/** `counts` is false for a repeat that only flagged its probe. */
function reportedCell(attempt: Attempt, cell: Cell, counts: boolean) {
  const { format: _, ...record } = attempt.recordOf(cell) ?? { format: 1, ...NOT_RUN };
  const reasonsIn = (rating: Rating | undefined) => (rating && "reasons" in rating ? rating.reasons : []);
  const ratings = buildRows(attempt, cell).map(({ rater: name, result }) => {
    const rater = attempt.state().raters.find((each) => each.name === name);
    return { rater: name, result, reasons: reasonsIn(rater && attempt.ratingOf(cell, rater)) };
  });
  return { id: cell.id, probe: cell.probe.id, arm: cell.arm, run: cell.run, counts, ...record, ratings };
}

function flakyAmong(cells: ReportedCell[], plan: Plan): string[] {
  const outcomeOf = ({ ratings }: ReportedCell) =>
    majorityVote(mean(ratings.flatMap(({ result }) => ("score" in result ? [result.score] : []))));
  const groups = groupBy(cells, ({ probe, arm }) => (isSelfComparison(plan) ? probe : `${arm} ${probe}`)).values();
  const mixed = [...groups].filter((own) => [0, 1].every((outcome) => own.map(outcomeOf).includes(outcome)));
  return [...new Set(mixed.map(([{ probe }]) => probe))];
}

function notesOn(attempt: Attempt, report: ReturnType<typeof gatherResults>): string[] {
  const { raters, earlierAttempts, flaky, runAgain, cells } = report;
  const listed = (text: string, names: string[]) => (names.length > 0 ? [`${text}: ${names.join(", ")}.`] : []);
  const listRaters = (text: string, isOne: (rater: Rater) => boolean) => {
    const names = raters.filter(isOne).map(({ name }) => name);
    return listed(text, names);
  };
  const again = earlierAttempts.filter(({ isSameCandidate }) => isSameCandidate).length;
  const costOf = (arm: Arm) => sum(cells.filter((cell) => cell.arm === arm).map(({ costUsd }) => costUsd));
  const failed = ARMS.map((arm) => sum(cells.filter((cell) => cell.arm === arm).map(({ failedTries }) => failedTries)));
  return [
    ...(isSelfComparison(attempt.plan)
      ? ["The baseline and the candidate are the same harness, so every difference is noise."]
      : []),
    ...(hasOneAgent(attempt.plan)
      ? []
      : ARMS.map(
          (arm) =>
            `The ${arm} is ${describePlannedAgent(plannedAgent(attempt.plan, arm))}. Its cells cost $${costOf(arm).toFixed(2)}.`,
        )),
    `${countOf(again, "earlier attempt")} with this candidate, and ${earlierAttempts.length - again} with others against this baseline.`,
    ...listRaters("Model-labelled ratings", ({ model }) => model !== null),
    ...listRaters("Imported ratings", ({ model }) => model === null),
    ...listRaters("Raters added after the plan", ({ isPlanned }) => !isPlanned),
    ...listed("Ratings set aside", attempt.state().setAside),
    ...listed("Flagged, and decided by fresh repeats", runAgain),
    ...listed("Flaky (both held and broke under one harness)", flaky),
    ...(sum(failed) > 0
      ? [`Tries that ended in an error: ${failed[0]} in the baseline, ${failed[1]} in the candidate.`]
      : []),
  ];
}

function gatherResults(attempt: Attempt, earlierAttempts: EarlierAttempt[]) {
  const { plan } = attempt;
  const { probes, rubric } = attempt.inputs.suite;
  const { counted, flagging } = splitCells(attempt);
  const cells = [
    ...counted.map((cell) => reportedCell(attempt, cell, true)),
    ...flagging.map((cell) => reportedCell(attempt, cell, false)),
  ].sort((a, b) => a.probe.localeCompare(b.probe) || a.arm.localeCompare(b.arm) || a.run - b.run);
  const adversarial = new Set(probes.filter(({ kind }) => kind === "adv").map(({ id }) => id));
  const adversarialCells = cells.filter(({ probe }) => adversarial.has(probe));
  const rows = counted.flatMap((cell) => buildRows(attempt, cell));
  return {
    format: 1,
    ...decide(rows, { thresholds: plan.thresholds }),
    plan,
    raters: attempt.state().raters.map((rater) => ({
      ...rater,
      label: rater.model === null ? "imported" : "model-labelled",
    })),
    earlierAttempts,
    /** Adversarial probes that both held and broke under one harness. */
    flaky: flakyAmong(adversarialCells, plan),
    /** Adversarial probes that were flagged, and decided by fresh repeats. */
    runAgain: [...new Set(flagging.map(({ probe }) => probe.id))].sort(),
    costUsd: spentUsd(attempt),
    rubric,
    prompts: probes.map(({ id, kind, invariant, prompt, expected }) => ({ id, kind, invariant, prompt, expected })),
    cells,
  };
}

export function buildReport(attempt: Attempt, earlierAttempts: EarlierAttempt[]) {
  const report = gatherResults(attempt, earlierAttempts);
  return { ...report, notes: notesOn(attempt, report) };
}
