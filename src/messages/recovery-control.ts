import * as z from "zod";

export const recoveryRequestSchema = z.never();
export type RecoveryRequest = z.output<typeof recoveryRequestSchema>;

export const recoveryStatusSchema = z.object({});
export type RecoveryStatus = z.output<typeof recoveryStatusSchema>;
