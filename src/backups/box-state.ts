// What the box's repositories were at one sync of the mirror. The mirror keeps every object that is named here.
import * as z from "zod";
import { defineRecord } from "../lib/record.ts";

export const BOX_STATE_FILE = "box-state.json";

export const objectIdSchema = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);
/** Only what could break a line of git's input is refused here. Git judges the rest. */
export const refNameSchema = z.string().regex(/^refs\/[^\0- ]+$/);

const checkoutSchema = z.object({
  /** Its path in the box. Null for a submodule that is not checked out. */
  folder: z.string().nullable(),
  /** The whole name of the ref that HEAD names. Null if HEAD is detached. */
  branch: refNameSchema.nullable(),
  /** Null on a branch with no commit yet. */
  commit: objectIdSchema.nullable(),
  /** The index's tree, with "our" side of any conflict. Null if the files could not be read. */
  index: objectIdSchema.nullable(),
  hasConflicts: z.boolean(),
  /** A commit of that tree, if it is not HEAD's. */
  staged: objectIdSchema.nullable(),
  /** A commit of the working files that are not ignored, if they are not HEAD's. */
  uncommitted: objectIdSchema.nullable(),
  /** Whether a file was changed again after it was staged, so that only `staged` has that version. */
  isStagedApart: z.boolean().optional(),
  /** The changes that a rebase or a merge has put aside until it ends. */
  autostash: objectIdSchema.nullable(),
  /** The first of the files that those commits change. */
  files: z.array(z.string()),
  fileCount: z.number(),
});
export type CheckoutState = z.output<typeof checkoutSchema>;

/** For a checkout whose files were not read. */
export const NO_FILES = { index: null, hasConflicts: false, staged: null, uncommitted: null, files: [], fileCount: 0 };

const repositorySchema = z.object({
  /** Empty for the workspace's own repository, and for a submodule its path from there. */
  path: z.string(),
  /** By whole name. Remote-tracking refs are not the box's own, and are not here. */
  refs: z.record(refNameSchema, objectIdSchema),
  /** Refs that the box has, and that could not be copied. */
  refused: z.array(z.string()),
  /** The tips of refs whose names are too long to keep. */
  unnamed: z.array(objectIdSchema).optional(),
  /** Newest first. */
  stashes: z.array(z.object({ commit: objectIdSchema, message: z.string() })),
  checkout: checkoutSchema,
  worktrees: z.array(checkoutSchema.extend({ name: z.string() })),
});
export type RepositoryState = z.output<typeof repositorySchema>;

/** `reason` follows the word "because". `isError` if something went wrong, and not if a stated limit applies. */
export const leftSchema = z.object({ path: z.string(), reason: z.string(), isError: z.boolean().optional() });
export type Left = z.output<typeof leftSchema>;

export const boxStateSchema = z.object({
  format: z.literal(1),
  at: z.iso.datetime(),
  /** The workspace's own comes first, and a submodule after its parent. */
  repositories: z.array(repositorySchema),
  /** The first of the things that are only in the box. */
  left: z.array(leftSchema),
  leftCount: z.number(),
});
export type BoxState = z.output<typeof boxStateSchema>;

export const boxStateRecord = defineRecord({
  name: "The mirror's record of the box's repository",
  schema: boxStateSchema,
  next: "The history itself is kept. Write the record again with `walledbox mirror sync`.",
});

export const checkoutsOf = ({ checkout, worktrees }: RepositoryState): (CheckoutState & { name?: string })[] => [
  checkout,
  ...worktrees,
];

export const listCheckouts = (state: BoxState) => state.repositories.flatMap(checkoutsOf);
