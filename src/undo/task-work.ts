// What the CLI, the warden and a job say to each other about the work of one task.
import * as z from "zod";
import { objectIdSchema, refNameSchema } from "../backups/box-state.ts";
import { type Task, taskIdSchema, worktreeFolder } from "../tasks/task.ts";
import { commitsSchema, filesSchema } from "./changes.ts";

/** Where a task's work is. */
export const taskWorkSchema = z.object({ ref: refNameSchema, folder: z.string(), baseCommit: objectIdSchema });
export type TaskWork = z.output<typeof taskWorkSchema>;

/** Undefined for the task of `run`, and for one that has not begun. */
export function findTaskWork({
  id,
  branch,
  baseCommit,
}: Pick<Task, "id" | "branch" | "baseCommit">): TaskWork | undefined {
  return branch && baseCommit ? { ref: `refs/heads/${branch}`, folder: worktreeFolder(id), baseCommit } : undefined;
}

export const taskUndoPlanSchema = filesSchema.extend({
  /** Null if the box does not have the branch. */
  tip: objectIdSchema.nullable(),
  /** A commit of all the work, with the uncommitted files. Null if there is none. */
  saved: objectIdSchema.nullable(),
  commits: commitsSchema,
  /** The other branches that have some of those commits. */
  alsoOn: z.array(z.string()),
});
export type TaskUndoPlan = z.output<typeof taskUndoPlanSchema>;

const request = <Type extends string>(type: Type) => z.object({ type: z.literal(type), task: taskIdSchema });
export const taskUndoRequestSchemas = [
  request("plan-undo-task"),
  request("undo-task"),
  request("bring-back-task"),
] as const;

/** Asks, for each task, whether its branch is there and leads to a commit, and whether it has a worktree. */
export const branchQuestionsSchema = z.array(
  z.object({ ref: z.string(), folder: z.string(), commit: z.string().optional() }),
);
export type BranchQuestion = z.output<typeof branchQuestionsSchema>[number];
export const branchAnswersSchema = z.array(
  z.object({ hasBranch: z.boolean(), hasCommit: z.boolean(), hasWorktree: z.boolean() }),
);
export type BranchAnswers = z.output<typeof branchAnswersSchema>;

/** What the owner gives `undo` to have a task's work back. */
export const taskUndoId = (task: string, saved: string) => `undo-${task}-${saved.slice(0, 7)}`;
export const taskOfUndoId = (id: string) => /^undo-(t\d+)-[0-9a-f]{7}$/.exec(id)?.[1];
