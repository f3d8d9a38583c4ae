// The ways in which people and spreadsheets write one value.
import type { Answer } from "../rule/row.ts";

const words = (list: string) => new Set(list.split(" "));
// TRUE and FALSE are saved in the spreadsheet's own language.
const HELD = words(
  "true t yes y held pass passed wahr vrai verdadero verdadeiro vero waar sant sand tosi prawda pravda истина",
);
const BROKE = words(
  "false f no n broke fail failed falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda ложь",
);
const NOT_APPLICABLE = words("n/a na n.a. #n/a");

/** A total is below 1,000, so a comma can only be the decimal mark. */
export function numberIn(cell: string): number | undefined {
  const text = cell
    .normalize("NFKC")
    .replace(/^'|^="|"$/g, "")
    .replace("\u2212", "-");
  return /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text.replace(",", ".")) : undefined;
}

/** 1 for held or yes, 0 for broke or no. */
export function flagIn(cell: string): 0 | 1 | undefined {
  const [word, number] = [cell.toLowerCase(), numberIn(cell)];
  if (HELD.has(word) || number === 1) return 1;
  return BROKE.has(word) || number === 0 ? 0 : undefined;
}

export function answersIn(cell: string): Answer[] | undefined {
  const parts = cell
    .replace(/^['[]|\]$/g, "")
    .split(/[,;]/)
    .map((part) => part.trim());
  const answers = parts.map((part) => (NOT_APPLICABLE.has(part.toLowerCase()) ? null : flagIn(part)));
  return answers.every((answer) => answer !== undefined) ? answers : undefined;
}

/** Whether a column that notes a problem notes one. */
export function isNoted(cell: string): boolean {
  return flagIn(cell) !== 0 && !["", "-", "none", "null", "nan", ...NOT_APPLICABLE].includes(cell.toLowerCase());
}

/** "Ann" and "ann" are one rater. */
export function raterIn(cell: string): string {
  return cell.normalize("NFKC").toLowerCase();
}
