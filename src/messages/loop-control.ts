import * as z from "zod";

export const loopRequestSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("run-once"), task: z.string() }),
  z.object({ type: z.literal("interrupt") }),
]);
export type LoopRequest = z.output<typeof loopRequestSchema>;

export const loopStatusSchema = z.object({ session: z.object({ id: z.string(), task: z.string() }).optional() });
export type LoopStatus = z.output<typeof loopStatusSchema>;
