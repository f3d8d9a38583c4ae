// A checkpoint has the id of its session. An audit, a wave or a round of the queue has one for all of its sessions,
// and an undo has its own.
import * as z from "zod";
import type { SessionKind } from "../journal/entry.ts";

export const checkpointIdSchema = z.string().regex(/^[\w-]{1,64}$/);

export const isUndoId = (id: string) => /^undo-[0-9a-f]{6}$/.test(id);
export const isRunId = (id: string) => id.startsWith("run-");
export const isRunKind = (kind: SessionKind) => kind === "audit" || kind === "wave" || kind === "task";
export const checkpointId = ({ id, kind }: { id: string; kind: SessionKind }) => (isRunKind(kind) ? `run-${id}` : id);

/** What the owner named. `inRunAtMs` is when a session that shares its checkpoint began. */
export const subjectSchema = z.object({
  id: checkpointIdSchema,
  inRunAtMs: z.number().optional(),
  /** For `diff`: the last of several sessions, of which `id` is the first. */
  lastId: checkpointIdSchema.optional(),
});
export type Subject = z.output<typeof subjectSchema>;

/** Asks a sync of the mirror to keep what it found. Past `notAfterMs` nobody waits, and the repository may move on. */
export const checkpointOrderSchema = z.object({
  id: checkpointIdSchema,
  at: z.enum(["before", "after"]),
  notAfterMs: z.number().optional(),
  undid: checkpointIdSchema.optional(),
});
export type CheckpointOrder = z.output<typeof checkpointOrderSchema>;

export const describeSubject = (id: string) => (isUndoId(id) ? id : `the session ${id}`);
