import * as z from "zod";
import { plainLine } from "../lib/plain-text.ts";
import { defineMethod } from "../lib/rpc.ts";

/** What `why --json` prints. */
export const whyAnswerSchema = z.object({
  allowed: z.boolean(),
  reason: z.string(),
  /** What would change the verdict. */
  change: z.string(),
  rule: z.string(),
  host: z.string().optional(),
  port: z.number().optional(),
  address: z.string().optional(),
});

export type WhyAnswer = z.output<typeof whyAnswerSchema>;

export const WHY = defineMethod("GET /why", z.object({ target: z.string().default("") }), whyAnswerSchema);

export function describeWhy({ allowed, rule, reason, change }: WhyAnswer): string {
  const isFailure = rule === "no-such-name" || rule === "lookup-failed";
  const verdict = allowed ? "Allowed" : isFailure ? "Not reachable" : "Refused";
  return [`${verdict} (rule: ${rule}). ${reason}`, change].map(plainLine).join("\n");
}
