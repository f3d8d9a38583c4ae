import * as z from "zod";
import { shortened } from "../lib/plain-text.ts";
import type { Assignment, RunContext } from "./environment.ts";

const ASKS = 3;

export type Answered<T> = { value: T; problem?: undefined } | { value?: undefined; problem: string };

type Assign = () => Promise<Omit<Assignment, "shape">>;

/** Has an agent answer in the schema's shape. A malformed answer is asked for again, and then reported. */
export async function askUntilUsable<T>(
  session: RunContext["session"],
  schema: z.ZodType<T>,
  assignment: Assign,
): Promise<Answered<T>> {
  const { $schema: _, ...shape } = z.toJSONSchema(schema, { io: "input" });
  let problem = "";
  for (let turn = 0; turn < ASKS; turn++) {
    const work = await assignment();
    const again = problem && `\n\n# An earlier answer could not be used\n\n${problem}`;
    const result = await session({ ...work, shape, prompt: `${work.prompt}${again}` });
    const parsed = "answer" in result ? schema.safeParse(result.answer) : undefined;
    if (parsed?.success) return { value: parsed.data };
    problem = shortened(
      "problem" in result ? result.problem : `The answer was malformed: ${parsed && z.prettifyError(parsed.error)}`,
      1500,
    );
  }
  return { problem: `No usable answer in ${ASKS} sessions. ${problem}` };
}

/** Asks unless an earlier attempt at this run did. */
export function ask<T>(context: RunContext, key: string, schema: z.ZodType<T>, assignment: Assign) {
  return context.once(key, () => askUntilUsable(context.session, schema, assignment));
}
