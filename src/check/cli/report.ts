import { say } from "../../cli/output.ts";
import { plainLine, shortened } from "../../lib/plain-text.ts";
import { type CheckResult, failedChecks, WALLS } from "../result.ts";

const WORDS = { proven: "proven", held: "ok", crossed: "FAILED", unproven: "UNPROVEN", "not-applicable": "n/a" };

function checkLine({ verdict, name, detail }: CheckResult): string {
  const isPlain = verdict === "proven" || verdict === "held";
  return `  ${WORDS[verdict].padEnd(8)}  ${name}${isPlain ? "" : `: ${plainLine(shortened(detail, 400))}`}`;
}

/** Prints the checks under their walls, and then their count. */
export function sayChecks(checks: CheckResult[]): void {
  for (const [wall, title] of Object.entries(WALLS)) {
    say([title, ...checks.filter((check) => check.wall === wall).map(checkLine)].join("\n"));
  }
  const failed = failedChecks(checks).length;
  const left = checks.filter(({ verdict }) => verdict === "not-applicable").length;
  say(`\n${checks.length - failed - left} passed, ${failed} failed, ${left} did not apply.`);
}
