// What `diff` shows. A job works it out from the mirror, and every name and line in it comes from the box.
import * as z from "zod";

export const MAX_FILES = 10_000;
export const MAX_COMMITS = 100;

const fileSchema = z.object({
  path: z.string(),
  status: z.enum(["added", "modified", "deleted", "renamed"]),
  oldPath: z.string().nullable(),
  /** Git's mode and object id of the file as it is after the change. */
  mode: z.string(),
  id: z.string(),
  /** Counts of lines, or null for a binary file. */
  added: z.number().nullable(),
  removed: z.number().nullable(),
  patch: z.string().optional(),
  /** Some or all of the patch is missing. */
  isCut: z.boolean(),
});
export type FileChange = z.output<typeof fileSchema>;

export const commitsSchema = z.object({
  count: z.number(),
  newest: z.array(z.object({ id: z.string(), subject: z.string() })),
});
export type Commits = z.output<typeof commitsSchema>;

export const filesSchema = z.object({ files: z.array(fileSchema), hasMoreFiles: z.boolean() });
export type Files = z.output<typeof filesSchema>;

/** The changes of one branch, stash, submodule or worktree. */
const partSchema = filesSchema.extend({
  name: z.string(),
  /** It ends with the files that are in /workspace. */
  isCheckedOut: z.boolean(),
  hasUncommitted: z.boolean(),
  commits: commitsSchema,
});
export type Part = z.output<typeof partSchema>;

/** `from` is null for a new ref, and `to` for a deleted one. */
export const refChangeSchema = z.object({ ref: z.string(), from: z.string().nullable(), to: z.string().nullable() });
export type RefChange = z.output<typeof refChangeSchema>;

export const changesSchema = z.object({
  /** The owner's checkout that the box was compared with. */
  checkout: z.string().nullable(),
  parts: z.array(partSchema),
  refs: z.array(refChangeSchema),
  notes: z.array(z.string()),
});
export type Changes = z.output<typeof changesSchema>;

/** The job's input. `commits` are those that a checkout has, and `resolved` is what the typed ref names there. */
export const diffRequestSchema = z.object({
  withPatches: z.boolean(),
  ref: z.string().optional(),
  checkouts: z.array(z.object({ folder: z.string(), commits: z.array(z.string()), resolved: z.string().optional() })),
});
export type DiffRequest = z.output<typeof diffRequestSchema>;
