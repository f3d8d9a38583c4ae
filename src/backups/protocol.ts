import * as z from "zod";
import { defineMethod } from "../lib/rpc.ts";
import { planUndoRequestSchema, undoRequestSchema } from "../undo/protocol.ts";
import { taskUndoRequestSchemas } from "../undo/task-work.ts";
import { leftSchema } from "./box-state.ts";
import { reasonSchema, snapshotSchema } from "./snapshot.ts";

const recoveryRequestSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("snapshot"), reason: reasonSchema }),
  z.object({ type: z.literal("restore"), snapshot: z.string(), path: z.string() }),
  // Fills a new box from a snapshot in the store of the box `from`, which may be its own.
  z.object({ type: z.literal("adopt"), snapshot: z.string(), from: z.string() }),
  z.object({ type: z.literal("rebuild") }),
  // Saves the images that the snapshots lie on, so that the store is whole on another machine.
  z.object({ type: z.literal("prepare-export"), snapshot: z.string().optional() }),
  z.object({ type: z.literal("verify") }),
  z.object({ type: z.literal("mirror") }),
  z.object({ type: z.literal("dismiss-rewrite") }),
  planUndoRequestSchema,
  undoRequestSchema,
  ...taskUndoRequestSchemas,
]);
export type RecoveryRequest = z.output<typeof recoveryRequestSchema>;

export const recoveryStatusSchema = z.object({ doing: z.string().optional() });

export const restoredSchema = z.object({ snapshot: snapshotSchema, undo: z.string().optional() });
export type Restored = z.output<typeof restoredSchema>;

export const rebuiltSchema = z.object({
  undo: z.string().optional(),
  packages: z.array(z.string()),
  missingPackages: z.array(z.string()),
  /** Paths of the old layer that are now only in the snapshot `undo`. */
  leftBehind: z.array(z.string()),
});
export type Rebuilt = z.output<typeof rebuiltSchema>;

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
  /** The first of the other things that are only in the box. */
  left: z.array(leftSchema).optional(),
  /** The workspace's uncommitted files, which are mirrored too. */
  uncommitted: z.object({ files: z.array(z.string()), fileCount: z.number() }).optional(),
});
export type MirrorReport = z.output<typeof mirrorReportSchema>;

/** Sends `step` replies. Its result depends on the request. */
export const RECOVERY = defineMethod("recovery", recoveryRequestSchema, z.unknown());
