import { say } from "../../cli/output.ts";
import { plainLine } from "../../lib/plain-text.ts";
import type { Decision } from "../rule/decide.ts";
import { jsonWithInfinities } from "../rule/figures.ts";

/** Prints a decision, with whatever else it holds if JSON is asked for. Only `ship` exits 0. */
export function sayDecision<T extends Decision>(decision: T, options: { json?: boolean }): void {
  if (decision.verdict !== "ship") process.exitCode = 1;
  if (options.json) say(jsonWithInfinities(decision));
  else say([`Verdict: ${decision.verdict}`, ...decision.reasons.map((reason) => `  ${plainLine(reason)}`)].join("\n"));
}
