import * as z from "zod";

/** What one copy of the history found. Names are whole refs, and come from the box. */
export const mirrorReportSchema = z.object({
  branches: z.number(),
  tags: z.number(),
  defaultBranch: z.string().nullable(),
  /** How many refs were added or moved forward. */
  updated: z.number(),
  /** Refs whose tip in the box does not follow the mirror's. `isNew` if this copy found it so. */
  rewritten: z.array(z.object({ ref: z.string(), keptAs: z.string(), isNew: z.boolean() })),
  /** Refs that only the mirror still has. */
  deleted: z.array(z.string()),
  /** Refs that were not copied, since their objects are missing or fail git's checks. */
  refused: z.array(z.string()),
  lfs: z.object({ used: z.boolean(), held: z.boolean() }),
});
export type MirrorReport = z.output<typeof mirrorReportSchema>;
