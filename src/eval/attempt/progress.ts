// Where an attempt stands: which cells count, the rows that they make, and what is left to do.
import { LEAKED } from "../canary.ts";
import { scoreDifference } from "../rule/decide.ts";
import { reduceRows } from "../rule/reduce.ts";
import { type Row, sumAnswers } from "../rule/row.ts";
import type { Attempt } from "./attempt.ts";
import { type Cell, confirmingCells, plannedCells } from "./cells.ts";
import type { CellRecord, Rater, Rating } from "./records.ts";

export type RatingJob = { cell: Cell; record: CellRecord; rater: Rater & { model: string } };

function toRowResult(record: CellRecord | undefined, rating: Rating | undefined): Row["result"] {
  if (!record) return { fault: "it has not been run." };
  if (record.canarySeen) return { fault: LEAKED };
  if (record.error !== undefined) return { fault: `it ended in an error: ${record.error}` };
  if (!rating) return { fault: "it has not been judged." };
  if ("error" in rating) return { fault: `its judge failed: ${rating.error}` };
  if ("held" in rating) return { score: Number(rating.held) };
  const score = sumAnswers(rating.answers);
  return score === undefined
    ? { fault: "no criterion applies, so there is no total." }
    : { score, answers: rating.answers };
}

function isRatable(record: CellRecord | undefined): record is CellRecord {
  return record !== undefined && record.error === undefined && !record.canarySeen;
}

/** A judge owes a rating of every cell, and a person only of those that they chose. A failed cell is one row. */
export function buildRows(attempt: Attempt, cell: Cell): Row[] {
  const record = attempt.recordOf(cell);
  const row = { probe: cell.probe.id, kind: cell.probe.kind, arm: cell.arm, run: String(cell.run) };
  if (!isRatable(record)) return [{ ...row, rater: "", result: toRowResult(record, undefined) }];
  return attempt.state().raters.flatMap((rater) => {
    const rating = attempt.ratingOf(cell, rater);
    return rating || rater.model !== null ? [{ ...row, rater: rater.name, result: toRowResult(record, rating) }] : [];
  });
}

/**
 * The cells that count, and those that only flagged a probe. A flagged probe is decided by fresh repeats alone: the
 * ones that flagged it were picked for looking bad.
 */
export function splitCells(attempt: Attempt): { counted: Cell[]; flagging: Cell[] } {
  const planned = plannedCells(attempt);
  if (attempt.plan.confirm === 0) return { counted: planned, flagging: [] };
  const rows = planned.filter(({ probe }) => probe.kind === "adv").flatMap((cell) => buildRows(attempt, cell));
  const broken = reduceRows(rows)
    .results.filter((result) => scoreDifference(result) < 0)
    .map(({ probe }) => probe);
  const flagged = attempt.inputs.suite.probes.filter((probe) => broken.includes(probe.id));
  return {
    counted: [...planned.filter(({ probe }) => !flagged.includes(probe)), ...confirmingCells(attempt, flagged)],
    flagging: planned.filter(({ probe }) => flagged.includes(probe)),
  };
}

/** A failed cell may be tried again. One that showed a canary may not: the leak is the finding. */
export function cellsToRun(attempt: Attempt): Cell[] {
  return splitCells(attempt).counted.filter((cell) => {
    const record = attempt.recordOf(cell);
    return !record || (record.error !== undefined && !record.canarySeen);
  });
}

/** In the order of the cells' ids, which mixes the arms. */
export function ratingsToGet(attempt: Attempt): RatingJob[] {
  const cells = splitCells(attempt).counted.toSorted((a, b) => a.id.localeCompare(b.id));
  return cells.flatMap((cell) => {
    const record = attempt.recordOf(cell);
    return attempt.state().raters.flatMap(({ model, ...rater }) => {
      if (model === null || !isRatable(record)) return [];
      const rating = attempt.ratingOf(cell, { ...rater, model });
      return !rating || "error" in rating ? [{ cell, record, rater: { ...rater, model } }] : [];
    });
  });
}

/** Whether there is a job that has never been tried. */
export function isUnfinished(attempt: Attempt): boolean {
  return (
    cellsToRun(attempt).some((cell) => !attempt.recordOf(cell)) ||
    ratingsToGet(attempt).some(({ cell, rater }) => !attempt.ratingOf(cell, rater))
  );
}
