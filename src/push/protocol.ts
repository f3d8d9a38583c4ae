import type { Readable } from "node:stream";
import * as z from "zod";
import { defineMethod } from "../lib/rpc.ts";

/** In the box, the owner's branches are remote-tracking refs under this name. */
export const OWNER_REMOTE = "walledbox-owner";
export const MAX_BRANCHES = 100;

/** Runs a shell script in the box's repository and gives its output, which is hostile. Throws if the script fails. */
export type RunInBox = (script: string, args: string[], input?: Readable) => Promise<string>;

const COMMIT = /^[0-9a-f]{40,64}$/;

/** The commits on those lines of a script's output that hold `prefix`, an id and nothing else. */
export const idsAfter = (prefix: string, lines: string[]) =>
  lines
    .filter((line) => line.startsWith(prefix) && COMMIT.test(line.slice(prefix.length)))
    .map((line) => line.slice(prefix.length));

const branchSchema = z.object({ name: z.string().min(1), commit: z.string().regex(COMMIT) });
export type Branch = z.output<typeof branchSchema>;

const reasonSchema = z.enum(["diverged", "session", "worktree", "operation", "uncommitted", "refused"]);
/** Why the box's branch stays where it is. */
export type Reason = z.output<typeof reasonSchema>;

const placedSchema = branchSchema.extend({
  /** Where the commits are in the box, whatever became of its branch. */
  ref: z.string(),
  /** Whether that ref changed. */
  isNew: z.boolean(),
  /** The commit that was pushed before, if the owner has since rewritten or dropped it. */
  replaces: z.string().nullable(),
  /** What became of the box's branch. `contained`: it has the commit, and more. */
  change: z.enum(["created", "fast-forwarded", "up-to-date", "contained", "not-moved"]),
  reason: reasonSchema.nullable(),
  /** Git's own words, when it refused to move the branch or to update a submodule. */
  detail: z.string().nullable(),
});
export type Placed = z.output<typeof placedSchema>;

/** Points refs at commits whose objects are in the box already, and tells the next session. */
export const PLACE_BRANCHES = defineMethod(
  "place-branches",
  z.object({ branches: z.array(branchSchema).max(MAX_BRANCHES) }),
  z.array(placedSchema),
);
