import * as z from "zod";
import { errorMessage, Failure } from "../lib/failure.ts";

export const failureSchema = z.object({
  cause: z.string(),
  next: z.string().optional(),
  output: z.string().optional(),
});
type FailureReport = z.output<typeof failureSchema>;

export const stepEventSchema = z.object({
  id: z.string(),
  status: z.enum(["pending", "running", "done", "skipped", "failed"]),
  /** While running, the latest line of progress. When done, a word on how. */
  detail: z.string().optional(),
  failure: failureSchema.optional(),
});
export type StepEvent = z.output<typeof stepEventSchema>;

export function serializeFailure(error: unknown): FailureReport {
  return error instanceof Failure
    ? { cause: error.message, next: error.next, output: error.output }
    : { cause: errorMessage(error) };
}

export function deserializeFailure({ cause, ...details }: FailureReport): Failure {
  return new Failure(cause, details);
}

/** An error's cause, output and next step, as one text. */
export function describeFailure(error: unknown): string {
  const { cause, output, next } = serializeFailure(error instanceof AggregateError ? error.errors[0] : error);
  return [cause, output?.trim(), next].filter(Boolean).join("\n");
}
