import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { decoded } from "../../config/toml-file.ts";
import { Failure } from "../../lib/failure.ts";

export const USUAL_REPORTS = [
  "coverage/lcov.info",
  "lcov.info",
  "coverage.lcov",
  "coverage.xml",
  "coverage/cobertura-coverage.xml",
  "cobertura.xml",
];

function fromLcov(text: string): number {
  // One file may have a record for each test that ran it.
  const hits = new Map<string, boolean>();
  const totals = { LF: 0, LH: 0 };
  let file = "";
  for (const [, key, value = ""] of text.matchAll(/^\s*(SF|DA|LF|LH):(.*)$/gm)) {
    const [line, count] = value.split(",");
    if (key === "SF") file = value;
    else if (key === "LF" || key === "LH") totals[key] += Number(value);
    else hits.set(`${line} ${file}`, hits.get(`${line} ${file}`) || Number(count) > 0);
  }
  return hits.size > 0 ? [...hits.values()].filter(Boolean).length / hits.size : totals.LH / totals.LF;
}

function fromCobertura(attributes: string): number {
  const numberOf = (name: string) =>
    Number(new RegExp(`\\s${name}\\s*=\\s*["']([^"']+)`).exec(attributes)?.[1]?.replace(",", "."));
  const valid = numberOf("lines-valid");
  return Number.isNaN(valid) ? numberOf("line-rate") : numberOf("lines-covered") / valid;
}

/** The share of lines covered, in percent, rounded down to two places. Undefined if the report counts no line. */
export function coveragePercent(report: string): number | undefined {
  const root = /<coverage(\s[^>]*)>/.exec(report)?.[1];
  const share = root === undefined ? fromLcov(report) : fromCobertura(root);
  return share >= 0 && share <= 1 ? Math.floor(share * 10_000 + 1e-6) / 100 : undefined;
}

/** The project's report, at `configured` or else in one of the usual places. */
export function readCoverage(root: string, configured: string): { path: string; percent: number } | undefined {
  const path = (configured ? [configured] : USUAL_REPORTS).find((name) => existsSync(resolve(root, name)));
  if (!path) return undefined;
  const percent = coveragePercent(decoded(readFileSync(resolve(root, path))));
  if (percent !== undefined) return { path, percent };
  throw new Failure(`${path} is not an lcov or Cobertura report that counts any line.`, {
    next: "Run the tests with coverage again.",
  });
}
