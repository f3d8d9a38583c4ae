import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type * as z from "zod";
import { readToml } from "../../config/toml-file.ts";
import { Failure } from "../../lib/failure.ts";
import { plainJson, plainLine, shortened } from "../../lib/plain-text.ts";
import { type ChangedFile, changedFiles, isMerging, projectRoot } from "./changed-files.ts";
import { addedComments } from "./comments.ts";
import { readCoverage, USUAL_REPORTS } from "./coverage.ts";
import { testsWithoutAssertion } from "./empty-tests.ts";
import { FRAME_FILES, frameSchema } from "./settings.ts";
import { detectLanguage, tokenize } from "./tokens.ts";

export type CheckOptions = { base?: string; requireCoverage?: boolean; json?: boolean };
type Finding = { rule: "comment_ban" | "empty_tests" | "coverage"; file: string; line: number | null; message: string };
type Rules = z.output<typeof frameSchema>;

function findingsIn({ path: file, before, after, addedLines }: ChangedFile, rules: Rules): Finding[] {
  const language = detectLanguage(file, after);
  if (!language) return [];
  const tokens = tokenize(after, language);
  const comments = rules.comment_ban ? addedComments(tokenize(before, language), tokens, addedLines) : [];
  const tests = rules.empty_tests ? testsWithoutAssertion(tokens, language).filter((line) => addedLines.has(line)) : [];
  const finding = (rule: Finding["rule"], line: number, message: string) => ({ rule, file, line, message });
  const excerpt = (text: string) => shortened(text.replace(/\s+/g, " "), 80);
  return [
    ...comments.map(({ line, text }) => finding("comment_ban", line, `a new comment: ${excerpt(text)}`)),
    ...tests.map((line) => finding("empty_tests", line, "a new test that asserts nothing")),
  ];
}

/** Prints what breaks the frame's rules, and throws if anything does. */
export function checkFrame(options: CheckOptions): void {
  const root = projectRoot();
  const rules = readToml(join(root, FRAME_FILES.settings), frameSchema)?.value ?? frameSchema.parse({});
  const ignored = [".walledbox/", ...rules.ignore];
  const against = (range: string[]) =>
    Array.from(changedFiles(root, range, ignored), (file) => findingsIn(file, rules)).flat();
  const added = against(options.base === undefined ? ["--cached"] : ["--end-of-options", `${options.base}...HEAD`]);
  // A merge adds only what neither side had.
  const beyondOther = options.base === undefined && isMerging(root) ? against(["--cached", "MERGE_HEAD"]) : added;
  const findings = added.filter((finding) => beyondOther.some((other) => isDeepStrictEqual(other, finding)));

  const coverage = rules.coverage ? readCoverage(root, rules.coverage_report) : undefined;
  if (coverage && coverage.percent < rules.coverage_floor) {
    const message = `${coverage.percent}% of lines are covered, and the minimum is ${rules.coverage_floor}%`;
    findings.push({ rule: "coverage", file: coverage.path, line: null, message });
  } else if (rules.coverage && !coverage) {
    const file = rules.coverage_report || USUAL_REPORTS.join(", ");
    if (options.requireCoverage)
      findings.push({ rule: "coverage", file, line: null, message: "there is no coverage report" });
    else console.error("Coverage was not checked: there is no report.");
  }

  if (options.json) console.log(plainJson({ passed: findings.length === 0, findings, coverage: coverage ?? null }, 2));
  else
    for (const { file, line, message } of findings)
      console.log(plainLine(`${file}${line === null ? "" : `:${line}`}: ${message}`));
  if (findings.length === 0) return;
  const broken = [...new Set(findings.map(({ rule }) => rule))];
  throw new Failure(`The change breaks the frame's rules: ${broken.join(", ")}.`, {
    next: `Fix the lines above. The project's owner can switch a rule off in ${FRAME_FILES.settings}.`,
  });
}
