import * as z from "zod";
import { defineMethod, NOTHING } from "../lib/rpc.ts";

/**
 * The door's nftables table, and the sets in which its rules count what they reject. These names, and those of the
 * `tally` chains, stay as released, because a new warden may read a table that an older door made.
 */
export const NFT_TABLE = "inet walledbox";
export const ATTEMPT_SETS = ["ports4", "ports6", "protocols4", "protocols6", "overflow"] as const;
/** There is one of each set in both banks. The rules count in one while the other is read and cleared, so none is lost. */
export const ATTEMPT_BANKS = ["a", "b"] as const;
export const ATTEMPT_SET_SIZE = 1024;

/** An attempt with no address stands for all that the sets had no room for. */
const attemptsSchema = z.array(
  z.object({
    address: z.string().max(45).optional(),
    protocol: z.string().max(32),
    port: z.int().optional(),
    count: z.int().positive(),
  }),
);

export const LOG_ATTEMPTS = defineMethod("POST /attempts", attemptsSchema, NOTHING);

/** Has the warden read the counts and log them, unless it did so within `maxAgeMs`. */
export const READ_ATTEMPTS = defineMethod("read-attempts", z.object({ maxAgeMs: z.number() }), NOTHING);

export type Attempt = z.output<typeof attemptsSchema>[number];
