// All that the warden, which has no network, may ask of GitHub. No call names a repository: the walls do.
import * as z from "zod";
import { defineMethod } from "../../lib/rpc.ts";
import { taskIdSchema } from "../task.ts";
import { pageOf, reviewCommentSchema, threadSchema } from "./thread.ts";

/** In the folder of the warden's and the gate's sockets. */
export const GITHUB_SOCKET = "github.sock";

/** GitHub takes 65,536 characters. */
export const MAX_BODY_LENGTH = 65_000;

const problemSchema = z.object({
  /** `off`: the box has no repository on GitHub, or is trusted. `invalid`: GitHub refused what was asked for. */
  kind: z.enum(["off", "no-login", "rejected", "forbidden", "missing", "invalid", "rate-limit", "failed"]),
  text: z.string(),
  /** How long a rate limit still holds. */
  waitMs: z.number().optional(),
});
export type Problem = z.output<typeof problemSchema>;

function defineCall<Request, Value>(name: string, request: z.ZodType<Request>, value: z.ZodType<Value>) {
  // `time` is GitHub's clock.
  const result = z.union([z.object({ problem: problemSchema }), z.object({ value, time: z.iso.datetime() })]);
  return defineMethod(`POST /${name}`, request, result);
}
export type GithubCall<Request, Value> = ReturnType<typeof defineCall<Request, Value>>;

const number = z.int().positive();
const branch = z.string().min(1).max(255);
const cursor = z.string().max(200).optional();
const nothing = z.object({});
/** The gate puts the task's mark before it. */
const text = { task: taskIdSchema.or(z.literal("queue")), body: z.string().max(MAX_BODY_LENGTH) };

/** Answered by the gate alone. */
export const ACCESS = defineCall("access", nothing, z.object({ repository: z.string() }));

export const DEFAULT_BRANCH = defineCall("default-branch", nothing, z.string());
/** Null if there is no such branch. */
export const BRANCH_TIP = defineCall("branch-tip", z.object({ branch }), z.string().nullable());
export const CAN_WRITE = defineCall("can-write", z.object({ login: z.string().regex(/^[\w-]{1,100}$/) }), z.boolean());

const updatedSchema = z.object({ number, updatedAt: z.iso.datetime(), openIssueLabels: z.array(z.string()) });
export type Updated = z.output<typeof updatedSchema>;

/** Issues and pull requests, the latest change first, or else the open ones with `label`. Null if `etag` still holds. */
export const LIST_UPDATED = defineCall(
  "updated",
  z.object({ page: number, etag: z.string().max(200).optional(), label: z.string().max(50).optional() }),
  z.object({ items: z.array(updatedSchema), hasMore: z.boolean(), etag: z.string().optional() }).nullable(),
);

/** With its latest comments and reviews, or those before the cursors. Null if there is no such number. */
export const READ_THREAD = defineCall(
  "thread",
  z.object({ number, commentsBefore: cursor, reviewsBefore: cursor }),
  z.object({ viewer: z.string(), thread: threadSchema }).nullable(),
);
export const READ_REVIEW = defineCall(
  "review",
  z.object({ id: z.string().max(200), before: cursor }),
  pageOf(reviewCommentSchema),
);

const pullSchema = z.object({ number, url: z.string(), body: z.string(), base: z.string() });
export type Pull = z.output<typeof pullSchema>;

/** The open pull request from a branch. */
export const FIND_PULL = defineCall("find-pull", z.object({ branch }), pullSchema.nullable());
export const OPEN_PULL = defineCall(
  "open-pull",
  z.object({ ...text, title: z.string().max(256), branch, base: branch }),
  pullSchema,
);
export const DESCRIBE_PULL = defineCall("describe-pull", z.object({ ...text, number }), pullSchema);
export const RETARGET_PULL = defineCall("retarget-pull", z.object({ number, base: branch }), pullSchema);
export const CLOSE_PULL = defineCall("close-pull", z.object({ number }), pullSchema);
export const COMMENT = defineCall("comment", z.object({ ...text, number }), nothing);
