// Ratings that people made on the rating sheet.
import { isDeepStrictEqual } from "node:util";
import { usageFailure } from "../../lib/failure.ts";
import type { Table, TableRow } from "../csv/table.ts";
import { answersIn, flagIn, raterIn } from "../csv/values.ts";
import { sumAnswers } from "../rule/row.ts";
import type { Attempt } from "./attempt.ts";
import type { Cell } from "./cells.ts";
import { splitCells } from "./progress.ts";
import type { Rater, Rating } from "./records.ts";

export const SHEET_COLUMNS = ["reply_id", "criterion_scores", "passed"];

export function isRated({ cell }: TableRow): boolean {
  return cell("criterion_scores") !== "" || cell("passed") !== "";
}

/** The rating, or what is wrong with it. */
function ratingIn({ cell }: TableRow, kind: Cell["probe"]["kind"], criteria: number): Rating | string {
  if (kind === "adv") {
    const held = flagIn(cell("passed"));
    return held === undefined ? "passed must be true or false" : { held: held === 1, reasons: [] };
  }
  const answers = answersIn(cell("criterion_scores"));
  if (answers?.length !== criteria) return `criterion_scores must be ${criteria} of 0, 1 or n/a, with commas between`;
  return sumAnswers(answers) === undefined ? "at least one criterion must apply" : { answers, reasons: [] };
}

/** Takes every rated row, or none if one is wrong. Gives how many it took. */
export function importRatings(attempt: Attempt, table: Table, defaultRater = ""): number {
  const { counted, flagging } = splitCells(attempt);
  const cells = new Map([...counted, ...flagging].map((cell) => [cell.id, cell]));
  const taken = new Map<string, { cell: Cell; rater: Rater; rating: Rating }>();
  for (const row of table.rows.filter(isRated)) {
    const refused = (cause: string) =>
      usageFailure(`Line ${row.line}: ${cause}.`, "Fix it, and import again. Nothing was imported.");
    const cell = cells.get(row.cell("reply_id").toLowerCase());
    if (!cell) throw refused(`this plan has no reply "${row.cell("reply_id")}"`);
    const rater = { name: raterIn(row.cell("rater") || defaultRater.trim()), model: null, isPlanned: false };
    if (rater.name === "") throw refused("the rater has no name: fill in the column, or give --rater");
    if (rater.name.startsWith("model:")) throw refused('names that begin with "model:" are for judges');
    const rating = ratingIn(row, cell.probe.kind, attempt.inputs.suite.rubric.length);
    if (typeof rating === "string") throw refused(rating);
    const key = `${cell.id} ${rater.name}`;
    const earlier = taken.get(key)?.rating ?? attempt.ratingOf(cell, rater);
    // Otherwise ratings could be changed, with the verdict in sight, until they agree.
    if (earlier && !isDeepStrictEqual(earlier, rating))
      throw refused(`${rater.name} has already rated this reply otherwise`);
    taken.set(key, { cell, rater, rating });
  }
  if (taken.size === 0) throw usageFailure("No row of the file is rated.", "Fill in criterion_scores or passed.");

  const raters = [...attempt.state().raters, ...[...taken.values()].map(({ rater }) => rater)];
  attempt.update({ raters: [...new Map(raters.map((rater) => [rater.name, rater])).values()] });
  for (const { cell, rater, rating } of taken.values()) attempt.saveRating(cell, rater, rating);
  return taken.size;
}
