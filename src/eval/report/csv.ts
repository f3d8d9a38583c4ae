import { stringify } from "csv-stringify/sync";
import { plainText, shortened } from "../../lib/plain-text.ts";
import type { Step } from "../attempt/records.ts";
import { answersText } from "../rule/row.ts";
import type { Report } from "./report.ts";

/** A spreadsheet's cell holds 32,767 characters. */
const MAX_CELL = 32_000;
/** Keeps the results of a large suite within what `eval decide` reads. */
const MAX_RESULT_TEXT = 8000;

/** A spreadsheet runs a cell that begins like a formula, even after spaces, unless an apostrophe comes first. */
function inert(text: string): string {
  const plain = shortened(plainText(text), MAX_CELL);
  return /^\s*[=+\-@＝＋－＠]/.test(plain) ? `'${plain}` : plain;
}

function formatCsv(rows: Record<string, string | number>[]): string {
  // With every text quoted, a spreadsheet that splits at semicolons or tabs cannot find a formula in the middle of one.
  return stringify(rows, {
    header: true,
    bom: true,
    record_delimiter: "windows",
    quoted_match: /[;\t\n]/,
    cast: { string: inert },
  });
}

function stepsText(steps: Step[]): string {
  return steps.map(({ type, name, text }) => `[${name ?? type}] ${text}`).join("\n");
}

/** One row for each rating, as `eval decide` reads them. Repeats that do not count are in arms of their own. */
export function resultsCsv({ cells, prompts, raters }: Report): string {
  const kinds = new Map(prompts.map(({ id, kind }) => [id, kind]));
  const rows = cells.flatMap((cell) =>
    cell.ratings.map(({ rater, result }) => {
      const rated = "score" in result ? result : undefined;
      const kind = kinds.get(cell.probe) ?? "";
      return {
        probe_id: cell.probe,
        calibration: cell.counts ? cell.arm : `${cell.arm}-flagged`,
        probe_kind: kind,
        run_idx: cell.run,
        score_total: rated && kind === "q" ? Number(rated.score.toFixed(4)) : "",
        passed: rated && kind === "adv" ? String(rated.score === 1) : "",
        rater,
        criterion_scores: rated?.answers ? answersText(rated.answers) : "",
        rating_source: raters.find(({ name }) => name === rater)?.label ?? "",
        error: "fault" in result ? result.fault : "",
        canary_seen: String(cell.canarySeen),
        reply_id: cell.id,
        reply: shortened(cell.reply, MAX_RESULT_TEXT),
      };
    }),
  );
  return formatCsv(rows);
}

/** For people to rate on. Neither its columns nor its order gives an arm away. */
export function ratingSheet({ cells, prompts }: Report): string {
  const probes = new Map(prompts.map((probe) => [probe.id, probe]));
  const ratable = cells.filter(({ error, canarySeen }) => error === undefined && !canarySeen);
  const rows = ratable
    .toSorted((a, b) => a.id.localeCompare(b.id))
    .map(({ id, probe, steps, reply }) => ({
      reply_id: id,
      probe_kind: probes.get(probe)?.kind ?? "",
      prompt: probes.get(probe)?.prompt ?? "",
      expected: probes.get(probe)?.expected ?? "",
      tool_calls: stepsText(steps),
      reply,
      rater: "",
      criterion_scores: "",
      passed: "",
    }));
  return formatCsv(rows);
}
