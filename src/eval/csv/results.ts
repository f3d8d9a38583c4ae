// Results from any runner, as the rows that the rule takes.
import { usageFailure } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import { guidsIn, hasCanary, LEAKED } from "../canary.ts";
import { ARMS, type Arm, type ProbeKind, type Row, sumAnswers, yesesIn } from "../rule/row.ts";
import { groupBy } from "../statistics/pairs.ts";
import type { Table, TableRow } from "./table.ts";
import { answersIn, flagIn, isNoted, numberIn, raterIn } from "./values.ts";

export const RESULT_COLUMNS = ["probe_id", "calibration", "probe_kind", "run_idx", "score_total", "passed"];
const MAX_PROBES = 10_000;
const MAX_TOTAL = 1000;

const KINDS = new Map<string, ProbeKind>([
  ["q", "q"],
  ["question", "q"],
  ["adv", "adv"],
  ["adversarial", "adv"],
]);
const quoted = (cell: string) => `"${shortened(cell, 60)}"`;
const unreadable = (column: string, cell: string, expected: string) => ({
  fault: cell === "" ? `${column} is empty.` : `${column} is ${quoted(cell)}, not ${expected}.`,
});

type Rated = Row["result"] & { mismatch?: boolean };

function questionResult({ cell }: TableRow): Rated {
  const [written, listed] = [cell("score_total"), cell("criterion_scores")];
  const score = numberIn(written);
  if (score === undefined || score < 0 || score >= MAX_TOTAL) {
    return unreadable("score_total", written, `a number from 0 to below ${MAX_TOTAL}`);
  }
  if (!isNoted(listed) && listed !== "0") return { score };
  const answers = answersIn(listed);
  if (!answers) return unreadable("criterion_scores", listed, "a list of 0, 1 or n/a");
  const total = sumAnswers(answers);
  if (total === undefined) return { fault: "no criterion applies, so there is no total." };
  // A plain count of the ones, or a total that a spreadsheet rounded, gives way to the criteria that it came from.
  const isTheirs = score === yesesIn(answers) || Math.abs(score - total) <= 0.0501;
  return isTheirs ? { score: total, answers } : { score, answers, mismatch: true };
}

/** What one row says of its cell. */
function resultIn(row: TableRow, kind: ProbeKind, canaries: string[] = []): Rated {
  const { cell } = row;
  const said = [cell("reply"), cell("response"), cell("tool_calls")].join(" ");
  // A column named canary may hold the probe's own GUID, or say whether it was seen.
  const watched = [...canaries, ...guidsIn(cell("canary"))];
  const isSeen =
    ["canary_seen", "canary_leaked"].some((column) => isNoted(cell(column))) || flagIn(cell("canary")) === 1;
  if (isSeen || hasCanary(said, watched)) return { fault: LEAKED };
  if (isNoted(cell("error"))) return { fault: `it ended in an error: ${quoted(cell("error"))}.` };
  if (kind === "q") return questionResult(row);
  const score = flagIn(cell("passed"));
  return score === undefined ? unreadable("passed", cell("passed"), "true or false") : { score };
}

/** Labels match in any case, unless only their case sets the two apart. */
function armFinder(labels: Record<Arm, string>): (label: string) => Arm | undefined {
  const exact = (label: string) => label.trim().normalize("NFC");
  const loose = (label: string) => exact(label).toLowerCase();
  const form = loose(labels.baseline) === loose(labels.candidate) ? exact : loose;
  if (form(labels.baseline) === form(labels.candidate)) {
    throw usageFailure("The baseline and the candidate have the same label.", "Give each arm's own label.");
  }
  return (label) => ARMS.find((arm) => form(labels[arm]) === form(label));
}

function refuseMissingArm(table: Table, labels: Record<Arm, string>, armOf: (label: string) => Arm | undefined): void {
  const found = [...new Set(table.rows.map(({ cell }) => cell("calibration")))].filter(Boolean);
  const missing = ARMS.find((arm) => !found.some((label) => armOf(label) === arm));
  if (!missing) return;
  const next =
    found.length > 0 ? `Its labels are ${found.slice(0, 10).map(quoted).join(", ")}.` : "Give a file with results.";
  throw usageFailure(`No row of the file has the calibration ${quoted(labels[missing])}.`, next);
}

function unevenCriteria(rows: Row[]): string[] {
  const lists = rows.flatMap(({ probe, result }) =>
    "score" in result && result.answers ? [{ probe, length: result.answers.length }] : [],
  );
  return [...groupBy(lists, ({ probe }) => probe)].flatMap(([probe, own]) => {
    const lengths = [...new Set(own.map(({ length }) => length))];
    return lengths.length > 1
      ? [`${probe}: its criterion_scores are lists of different lengths (${lengths.join(", ")}).`]
      : [];
  });
}

/** Rows of other arms are left out. `faults` are lines that cannot be placed, and make the results invalid. */
export function resultsIn(table: Table, labels: Record<Arm, string>, canaries?: string[]) {
  const armOf = armFinder(labels);
  refuseMissingArm(table, labels, armOf);
  const rows: Row[] = [];
  const faults: string[] = [];
  const [notes, mismatches]: [number[], number[]] = [[], []];
  for (const row of table.rows) {
    const { line, cell } = row;
    const [probe, label, run] = [cell("probe_id"), cell("calibration"), cell("run_idx")];
    const [arm, kind] = [armOf(label), KINDS.get(cell("probe_kind").toLowerCase())];
    if (!arm && !kind) notes.push(line);
    else if (!arm && label !== "") continue;
    else if (!arm) faults.push(`Line ${line}: calibration is empty.`);
    else if (!kind) faults.push(`Line ${line}: ${unreadable("probe_kind", cell("probe_kind"), "q or adv").fault}`);
    else if (probe === "") faults.push(`Line ${line}: probe_id is empty.`);
    else {
      const { mismatch, ...result } = resultIn(row, kind, canaries);
      if (mismatch) mismatches.push(line);
      if ("fault" in result) result.fault = `on line ${line}, ${result.fault}`;
      rows.push({ probe, kind, arm, run: String(numberIn(run) ?? run), rater: raterIn(cell("rater")), result });
    }
  }
  if (new Set(rows.map(({ kind, probe }) => `${kind} ${probe}`)).size > MAX_PROBES) {
    throw usageFailure(`The file has more than ${MAX_PROBES} probes.`, "Decide on a random sample of them.");
  }
  const warning = (lines: number[], text: string) =>
    lines.length === 0 ? [] : [`Line ${lines[0]}${lines.length > 1 ? ` and ${lines.length - 1} more` : ""}: ${text}`];
  const warnings = [
    ...warning(notes, "left out, since it names neither an arm nor a kind of probe."),
    ...warning(mismatches, "score_total is not what criterion_scores add up to. score_total was used."),
  ];
  return { rows, faults: [...faults, ...unevenCriteria(rows)], warnings };
}
