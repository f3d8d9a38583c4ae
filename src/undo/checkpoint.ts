// The repository just before or after a session: the mirror's record of it, and the few files of .git that it omits.
import * as z from "zod";
import { boxStateSchema, objectIdSchema, refNameSchema } from "../backups/box-state.ts";
import { defineRecord } from "../lib/record.ts";

const gitFolderSchema = z.object({
  /** The paths in the box of a checkout, and of its git folder. */
  folder: z.string(),
  path: z.string(),
  /** Git's settings, and the state of a merge or rebase, in base64. */
  files: z.record(z.string(), z.string()),
  /** Its remote-tracking refs. The mirror may lack their commits. */
  tracking: z.record(refNameSchema, objectIdSchema).optional(),
  /** In gzip and base64. Only the file itself has the conflicts, the flags and the times. */
  index: z.object({ content: z.string(), modifiedMs: z.number() }).optional(),
});
export type GitFolder = z.output<typeof gitFolderSchema>;

const checkpointSchema = z.object({
  format: z.literal(1),
  state: boxStateSchema,
  gitFolders: z.array(gitFolderSchema),
  /** After an undo, the id of the checkpoint that it went back to. */
  undid: z.string().optional(),
});
export type Checkpoint = z.output<typeof checkpointSchema>;

export const checkpointRecord = defineRecord({
  name: "The checkpoint",
  schema: checkpointSchema,
  failsClosed: true,
  next: "Choose another session, or go back to a snapshot with `walledbox restore ID --path /workspace`.",
});
