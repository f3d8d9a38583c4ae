import * as z from "zod";
import { defineMethod, NOTHING } from "../lib/rpc.ts";
import { taskIdSchema } from "../tasks/task.ts";
import { commitsSchema, filesSchema, refChangeSchema } from "./changes.ts";
import { checkpointIdSchema, subjectSchema } from "./checkpoint-id.ts";

export const planUndoRequestSchema = z.object({ type: z.literal("plan-undo"), subject: subjectSchema });
export const undoRequestSchema = z.object({
  type: z.literal("undo"),
  subject: subjectSchema,
  isDamaged: z.boolean(),
  /** The id of an earlier try that did not finish. Its checkpoint has the state that the owner left. */
  unfinished: checkpointIdSchema.optional(),
  /** The task of `run` whose sessions these are, if the owner named that. */
  task: taskIdSchema.optional(),
});
export type UndoRequest = z.output<typeof undoRequestSchema>;

/** Ends a task that is about to be undone, and waits until the warden has let go of its branch and its worktree. */
export const END_TASK_FOR_UNDO = defineMethod("end-task-for-undo", z.object({ task: taskIdSchema }), NOTHING);

/** What an undo would change. Each change is given as it was made, from the checkpoint to the present. */
export const undoPlanSchema = filesSchema.extend({
  /** False if the repository is as it was. */
  isNeeded: z.boolean(),
  /** When the checkpoint was taken. */
  at: z.iso.datetime(),
  /** Why .git has to be made again. The rest of the plan is then only as new as the mirror. */
  damage: z.string().nullable(),
  commits: commitsSchema,
  /** The commits that come back, as when an undo is undone. */
  returning: commitsSchema,
  refs: z.array(refChangeSchema),
  /** Sentences about HEAD, stashes, the index, submodules and worktrees. */
  others: z.array(z.string()),
  notes: z.array(z.string()),
  /** The undo that was the last thing to happen, if one was. */
  lastUndo: z.object({ id: z.string(), isFinished: z.boolean() }).nullable(),
});
export type UndoPlan = z.output<typeof undoPlanSchema>;

export const undoneSchema = z.object({
  /** The checkpoint that undoes it. */
  undo: z.string(),
  /** The id and the time of the checkpoint that it went back to. */
  undid: z.string(),
  at: z.iso.datetime(),
  /** Sentences about what was not put back, or was moved out of the way. */
  notes: z.array(z.string()),
});
export type Undone = z.output<typeof undoneSchema>;
