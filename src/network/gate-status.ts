import * as z from "zod";
import { defineMethod, NOTHING } from "../lib/rpc.ts";
import { loginStatusSchema } from "../login/status.ts";

const gateStatusSchema = z.object({
  /** Whether a door has handed this gate its listeners. It stays true after the box restarts and they lead nowhere. */
  wired: z.boolean(),
  logins: loginStatusSchema,
});

export const GATE_STATUS = defineMethod("GET /status", NOTHING, gateStatusSchema);
