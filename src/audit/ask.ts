import * as z from "zod";
import { shortened } from "../lib/plain-text.ts";
import type { Assignment, RunContext } from "./environment.ts";

const ASKS = 3;

export type Answered<T> = { value: T; problem?: undefined } | { value?: undefined; problem: string };

/** Has an agent answer in the schema's shape. A malformed answer is asked for again, and then reported. */
export function ask<T>(
  context: RunContext,
  key: string,
  schema: z.ZodType<T>,
  assignment: () => Promise<Omit<Assignment, "shape">>,
) {
  const { $schema: _, ...shape } = z.toJSONSchema(schema, { io: "input" });
  return context.once(key, async (): Promise<Answered<T>> => {
    let problem = "";
    for (let turn = 0; turn < ASKS; turn++) {
      const work = await assignment();
      const again = problem && `\n\n# An earlier answer could not be used\n\n${problem}`;
      const result = await context.session({ ...work, shape, prompt: `${work.prompt}${again}` });
      const parsed = "answer" in result ? schema.safeParse(result.answer) : undefined;
      if (parsed?.success) return { value: parsed.data };
      problem = shortened(
        "problem" in result ? result.problem : `The answer was malformed: ${parsed && z.prettifyError(parsed.error)}`,
        1500,
      );
    }
    return { problem: `No usable answer in ${ASKS} sessions. ${problem}` };
  });
}
