import * as z from "zod";

/** The door's nftables table, and the sets in which its rules count what they reject. */
export const NFT_TABLE = "inet walledbox";
export const ATTEMPT_SETS = ["ports4", "ports6", "protocols4", "protocols6", "overflow"] as const;
/** There is one of each set in both banks. The rules count in one while the other is read and cleared, so none is lost. */
export const ATTEMPT_BANKS = ["a", "b"] as const;
export const ATTEMPT_SET_SIZE = 256;

/** What the warden posts to the gate's `/attempts`. One with no address stands for all that the sets had no room for. */
export const attemptsSchema = z.array(
  z.object({
    address: z.string().max(45).optional(),
    protocol: z.string().max(32),
    port: z.int().optional(),
    count: z.int().positive(),
  }),
);

export type Attempt = z.output<typeof attemptsSchema>[number];
