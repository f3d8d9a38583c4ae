import * as z from "zod";
import { Failure } from "../lib/failure.ts";
import type { RunContext } from "./environment.ts";
import { callGithub } from "./github-api.ts";

const MAX_PAGES = 100;
// With bodies of this length a page fits in what is kept of a command's output, even if each character is escaped.
const FIELDS =
  '{number, title, state, body: (.body // "")[:8000], author: .user.login, association: .author_association, labels: [.labels[]? | .name? // .], isPull: (.pull_request != null)}';

const issueSchema = z.object({
  number: z.int(),
  title: z.string(),
  state: z.string(),
  body: z.string(),
  author: z.string().nullable(),
  association: z.string().nullable(),
  labels: z.array(z.string()),
  isPull: z.boolean(),
});
export type Issue = z.output<typeof issueSchema>;

async function pages<T>(context: RunContext, path: string, fields: string, schema: z.ZodType<T>): Promise<T[]> {
  const all: T[] = [];
  for (let page = 1; page <= MAX_PAGES; page++) {
    const items = await callGithub(context, {
      path: `${path}&per_page=100&page=${page}`,
      filter: `map(${fields})`,
      schema: z.array(schema).max(100),
    });
    all.push(...items);
    if (items.length < 100) return all;
  }
  throw new Failure(`${context.repository} has more than ${MAX_PAGES * 100} entries under ${path}.`);
}

export async function listIssues(context: RunContext, state: "open" | "all"): Promise<Issue[]> {
  return (await pages(context, `/issues?state=${state}`, FIELDS, issueSchema)).filter(({ isPull }) => !isPull);
}

export function listPullRequests(context: RunContext, state: "open" | "all") {
  const schema = z.object({ number: z.int(), branch: z.string() });
  return pages(context, `/pulls?state=${state}`, "{number, branch: (.head.ref? // .head)}", schema);
}

export async function defaultBranch(context: RunContext): Promise<string> {
  const schema = z.object({ default_branch: z.string() });
  return (await callGithub(context, { path: "", filter: "{default_branch}", schema })).default_branch;
}

/** Whether GitHub confirms that an account may push. The right to read shows nothing: on a public repository all have it. */
export function canPush(context: RunContext, account: string): Promise<boolean> {
  return callGithub(context, {
    path: `/collaborators/${encodeURIComponent(account)}/permission`,
    filter: "{permission}",
    schema: z.object({ permission: z.string() }).transform(({ permission }) => ["admin", "write"].includes(permission)),
    onStatus: { 403: false, 404: false },
  });
}

/** Gives the number of the new issue or pull request. */
export async function openOnGithub(context: RunContext, kind: "issues" | "pulls", fields: object): Promise<number> {
  const schema = z.object({ number: z.int() });
  return (await callGithub(context, { path: `/${kind}`, filter: "{number}", schema, fields })).number;
}
