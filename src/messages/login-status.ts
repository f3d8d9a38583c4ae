import * as z from "zod";

/** What the gate says of its credentials. It never holds a token. */
export const loginStatusSchema = z.object({
  model: z.object({ kind: z.enum(["api-key", "subscription"]) }).nullable(),
});

export type LoginStatus = z.output<typeof loginStatusSchema>;
