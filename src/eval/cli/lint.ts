import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { suiteFolder } from "../../lib/package-files.ts";
import { counted } from "../../lib/plain-text.ts";
import { listInvariantIds, readArm } from "../plan/arm.ts";
import { readSuite } from "../suite/suite.ts";

export async function lintSuite(folder: string | undefined, options: BoxOptions & { harness: string }): Promise<void> {
  const { files } = await readArm(options.harness);
  const { suite, errors, warnings } = readSuite(folder ?? suiteFolder(), listInvariantIds(files));
  const questions = suite.probes.filter(({ kind }) => kind === "q").length;
  const adversarial = suite.probes.length - questions;
  if (errors.length > 0) process.exitCode = 1;
  if (options.json) return sayJson({ questions, adversarial, criteria: suite.rubric.length, errors, warnings });
  for (const warning of warnings) note(`Warning: ${warning}`);
  for (const error of errors) say(error);
  const holds = `${counted(questions, "question")}, ${counted(adversarial, "adversarial probe")} and a rubric of ${suite.rubric.length}`;
  say(errors.length > 0 ? `The suite has ${counted(errors.length, "error")}.` : `The suite is valid: ${holds}.`);
}
