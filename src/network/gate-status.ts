import * as z from "zod";
import { loginStatusSchema } from "../login/status.ts";

/** The gate's answer to `GET /status` on the warden's socket. */
export const gateStatusSchema = z.object({
  /** Whether a door has handed this gate its listeners. It stays true after the box restarts and they lead nowhere. */
  wired: z.boolean(),
  logins: loginStatusSchema,
});

export type GateStatus = z.output<typeof gateStatusSchema>;
