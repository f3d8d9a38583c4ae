import * as z from "zod";
import { PATHS } from "../box/paths.ts";
import { defineRecord } from "../lib/record.ts";
import { defineMethod, NOTHING } from "../lib/rpc.ts";

export const PROPOSALS_FILE = `${PATHS.journal}/proposals.json`;
export const MAX_PROPOSAL_BYTES = 24 * 1024;

/** As the box sends it. Nothing in it is believed: the owner's side reads `walls` again for itself. */
export const proposedSchema = z.strictObject({
  /** A whole walls.toml, under a line that says whether it is looser. */
  walls: z.string().max(MAX_PROPOSAL_BYTES),
  /** The fingerprint of the walls that it was written against. */
  against: z.string().max(64),
});

const proposalSchema = z.object({
  ...proposedSchema.shape,
  /** Never used again, so what the owner read under a number is what that number installs. */
  id: z.number(),
  time: z.string(),
  reason: z.string(),
  mail: z.string(),
  answer: z.enum(["installed", "declined"]).optional(),
});
export type Proposal = z.output<typeof proposalSchema>;

export const proposalsRecord = defineRecord({
  name: "The list of proposals",
  schema: z.object({ format: z.literal(1), proposals: z.array(proposalSchema) }),
  next: "Ask the agent to propose again whatever was still open.",
});

/** With no `id`, the walls have changed and the warden is only to look again at which proposals are open. */
export const ANSWER_PROPOSAL = defineMethod(
  "proposals",
  z.object({ id: z.number().optional(), answer: proposalSchema.shape.answer }),
  NOTHING,
);
