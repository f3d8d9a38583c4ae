import * as z from "zod";
import { defineMethod } from "../lib/rpc.ts";
import { isRange } from "../policy/address.ts";

/**
 * Tells a gate on a bridge the networks of the engine's machine, which it cannot see for itself. It answers whether it
 * has judged anything since the last call.
 */
export const SET_ENGINE_NETWORKS = defineMethod(
  "POST /engine-networks",
  z.array(z.string().refine(isRange)),
  z.object({ wereUsed: z.boolean() }),
);
