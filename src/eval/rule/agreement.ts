import { computeAgreement, type Rating } from "../statistics/krippendorff.ts";
import { groupBy } from "../statistics/pairs.ts";
import type { Row } from "./row.ts";

export type Agreement = { raters: string[] } & ReturnType<typeof computeAgreement>;

/** One unit for each criterion of a cell. Where raters gave none, the total or the verdict is the unit. */
function groupRatings(cell: Row[]): Rating[][] {
  const rated = cell.flatMap(({ kind, result }) => ("score" in result ? [{ kind, ...result }] : []));
  const answers = rated.flatMap((each) => (each.answers ? [each.answers] : []));
  const [first] = answers;
  if (first && answers.length === rated.length)
    return first.map((_, criterion) => answers.map((own) => own[criterion]));
  return [rated.map(({ kind, score }) => (kind === "adv" ? score : `total ${score.toFixed(2)}`))];
}

/** How well the raters agree, or null if there is only one. */
export function raterAgreement(rows: Row[]): Agreement | null {
  const rated = rows.filter((row) => "score" in row.result);
  const raters = [...new Set(rated.map((row) => row.rater))].sort();
  if (raters.length < 2) return null;
  const cells = groupBy(rated, ({ kind, probe, arm, run }) => JSON.stringify([kind, probe, arm, run]));
  return { raters, ...computeAgreement([...cells.values()].flatMap(groupRatings)) };
}
