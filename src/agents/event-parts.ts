// What the readers of the agents' output share. The box chooses all that they are given.
import * as z from "zod";
import type { SettingProblem } from "../journal/entry.ts";
import { orElse } from "../lib/or-else.ts";
import { shortened } from "../lib/plain-text.ts";
import { maskSecrets } from "../secrets/summary.ts";
import { MAX_SETTING_PROBLEMS } from "./agent.ts";

/** For a name that is stored as it is. It is masked before it is cut, since half of a secret would not be found. */
export const shortName = (name: string, maxLength: number) => shortened(maskSecrets(name), maxLength);

export const nameSchema = (maxLength: number) => z.string().transform((name) => shortName(name, maxLength));

/** A value can be nested deeper than the stack allows. */
export const asJson = (value: unknown) => orElse(() => JSON.stringify(value), "{}");

/** Collects a session's problems, and calls `onProblem` the first time that each setting gets in the way. */
export function collectProblems(onProblem: (problem: SettingProblem) => void) {
  const problems: SettingProblem[] = [];
  function add(problem: SettingProblem): void {
    if (problems.length >= MAX_SETTING_PROBLEMS || problems.some(({ setting }) => setting === problem.setting)) return;
    problems.push(problem);
    onProblem(problem);
  }
  return { problems, add };
}
