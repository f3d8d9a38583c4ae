// An issue or a pull request with its conversation, in the shape of GitHub's GraphQL API. REST does not say who edited.
import * as z from "zod";

const time = z.iso.datetime();

/** Null for an account that was deleted. */
const actorSchema = z.object({ __typename: z.string(), login: z.string() }).nullable();
export type Actor = z.output<typeof actorSchema>;

const writtenSchema = z.object({
  url: z.string().max(500),
  body: z.string(),
  author: actorSchema,
  editor: actorSchema,
  lastEditedAt: time.nullable(),
  createdAt: time,
});
export type Written = z.output<typeof writtenSchema>;

export function pageOf<Item>(item: z.ZodType<Item>) {
  const pageInfo = z.object({ hasPreviousPage: z.boolean(), startCursor: z.string().nullable() });
  return z.object({ nodes: z.array(item).max(100), pageInfo });
}

export const reviewCommentSchema = writtenSchema.extend({
  path: z.string(),
  /** Null once the line has changed, and for a comment on a whole file. */
  line: z.int().nullable(),
  originalLine: z.int().nullable(),
});
export type ReviewComment = z.output<typeof reviewCommentSchema>;

const reviewSchema = writtenSchema.extend({ id: z.string(), state: z.string(), submittedAt: time.nullable() });

const nodesOf = <Item>(item: z.ZodType<Item>) => z.object({ nodes: z.array(item).max(100) });
const event = { actor: actorSchema, createdAt: time };
const common = writtenSchema.extend({
  number: z.int(),
  title: z.string(),
  state: z.enum(["OPEN", "CLOSED", "MERGED"]),
  comments: pageOf(writtenSchema),
});

const issueSchema = common.extend({
  __typename: z.literal("Issue"),
  labels: nodesOf(z.object({ name: z.string() })),
  /** The last time that it was closed. */
  closed: nodesOf(z.object({ createdAt: time })),
  labelled: nodesOf(z.object({ ...event, id: z.string(), label: z.object({ name: z.string() }) })),
  renamed: nodesOf(z.object({ ...event, previousTitle: z.string(), currentTitle: z.string() })),
});
export type IssueThread = z.output<typeof issueSchema>;

const pullSchema = common.extend({
  __typename: z.literal("PullRequest"),
  baseRefName: z.string(),
  headRefOid: z.string(),
  closedAt: time.nullable(),
  closed: nodesOf(z.object({ actor: actorSchema, closer: z.object({ __typename: z.string() }).nullable() })),
  mergedBy: actorSchema,
  mergeCommit: z
    .object({ oid: z.string(), signature: z.object({ wasSignedByGitHub: z.boolean() }).nullable() })
    .nullable(),
  /** Deletions and force pushes of its two branches. */
  branchChanges: nodesOf(z.object({ createdAt: time })),
  reviews: pageOf(reviewSchema),
});
export type PullThread = z.output<typeof pullSchema>;

export const threadSchema = z.discriminatedUnion("__typename", [issueSchema, pullSchema]);
export type Thread = z.output<typeof threadSchema>;
