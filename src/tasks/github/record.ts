import * as z from "zod";
import { defineRecord } from "../../lib/record.ts";

/** In the journal's folder. */
export const GITHUB_RECORD = "github.json";

const progressSchema = z.object({
  /** The task's `since` when it was last delivered, and when its news was last posted. */
  delivered: z.string().optional(),
  told: z.string().optional(),
  /** When news was first posted on its issue. Replies there count from then. */
  askedAt: z.string().optional(),
  /** The number of its pull request, once that needs no more watching. */
  closed: z.int().optional(),
});
export type Progress = z.output<typeof progressSchema>;

/** But for `noticedAt`, the times here are by GitHub's clock. */
const schema = z.object({
  format: z.literal(1),
  repository: z.string(),
  steering: z.object({ label: z.string(), noticedAt: z.string(), since: z.string().optional() }).optional(),
  /** Whatever changed before this has been read, or is in `unread`. */
  listedUntil: z.string().optional(),
  etag: z.string().optional(),
  unread: z.array(z.int()),
  /** By the number of each issue or pull request that is watched. */
  readUntil: z.record(z.string(), z.string()),
  /** By issue: the id of the last labelling that was dealt with. */
  labelled: z.record(z.string(), z.string()),
  tasks: z.record(z.string(), progressSchema),
});
export type GithubRecord = z.output<typeof schema>;

export const freshRecord = (repository: string) => ({ repository, unread: [], readUntil: {}, labelled: {}, tasks: {} });

export const githubRecord = defineRecord({
  name: "The record of what tasks have read and written on GitHub",
  schema,
  next: "No task is lost. Add again any label or comment from the last few minutes that has had no effect.",
});
