import type { IncomingHttpHeaders } from "node:http";
import { git } from "../../git.ts";
import { actingOn, timeOf } from "./conversation.ts";

type Edited = { editor?: string; lastEditedAt?: string };
export type Comment = Edited & { id: number; body: string; user: { login: string }; createdAt: string };
export type LineComment = Comment & { path: string; line: number };
export type Review = Comment & { event: string; comments: LineComment[] };
/** `type` is GraphQL's name for it, without "Event". */
export type IssueEvent = { id: number; type: string; login: string; createdAt: string } & Partial<
  Record<"label" | "previousTitle" | "currentTitle", string>
>;

/** An issue, or with `head` a pull request. */
export type Issue = Edited & {
  number: number;
  title: string;
  body: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  labels: string[];
  comments: Comment[];
  reviews: Review[];
  events: IssueEvent[];
  createdAt: string;
  updatedAt: string;
  closedAt?: string;
  merged?: { login: string; oid: string; isSigned: boolean };
  /** Set by the REST API. */
  user?: { login: string };
  author_association?: string;
  head?: string;
  base?: string;
};

export type Repository = {
  id: number;
  fullName: string;
  folder: string;
  isPrivate: boolean;
  defaultBranch: string;
  /** Every request for it is redirected to this repository. */
  movedTo?: string;
  issues: Issue[];
  labels: string[];
  /** The paths of its workflow files. */
  workflows: string[];
  /** By file name, as GitHub names them: `active`, `disabled_inactivity` and so on. */
  workflowStates?: Record<string, string>;
  /** By account. An issue does not show these: a private member of an organisation is a CONTRIBUTOR or NONE there. */
  permissions?: Record<string, "admin" | "write" | "read">;
  lfs: Map<string, Buffer>;
  now(): number;
};

export type Right = "contents" | "issues" | "pull_requests" | "actions" | "administration" | "secrets";

export type Grant = {
  repositories: string[] | "all";
  rights: Right[];
  /** As GitHub's header has it. */
  expires?: string;
  /** Only tokens that are not fine-grained have these. */
  scopes?: string;
  /** Left out: the lab's one user. */
  account?: string;
};

export type World = { repositories: Map<string, Repository>; grants: Map<string, Grant>; now(): number };

export const ACCOUNT = "lab";

/** Who is calling: nobody, a known token's grant, or a bad token. */
export function callerOf(world: World, headers: IncomingHttpHeaders): Grant | "anonymous" | "bad" {
  if (headers.authorization === undefined) return "anonymous";
  const [scheme = "", value = ""] = headers.authorization.split(" ");
  const isBasic = scheme.toLowerCase() === "basic";
  if (headers.host === "github.com" && !isBasic) return "bad";
  return world.grants.get(isBasic ? (Buffer.from(value, "base64").toString().split(":")[1] ?? "") : value) ?? "bad";
}

export function hasRight(grant: Grant | undefined, repository: Repository, right?: Right): boolean {
  if (!grant || (right && !grant.rights.includes(right))) return false;
  return grant.repositories === "all" || grant.repositories.includes(repository.fullName);
}

/** The repository, unless it is private and hidden from this caller. */
export function visible(world: World, grant: Grant | undefined, fullName: string): Repository | undefined {
  const repository = world.repositories.get(fullName.toLowerCase());
  return repository && (!repository.isPrivate || hasRight(grant, repository)) ? repository : undefined;
}

export function urlOf(repository: Repository, issue: Issue): string {
  return `https://github.com/${repository.fullName}/${issue.head ? "pull" : "issues"}/${issue.number}`;
}

export function refsOf(repository: Repository): Record<string, string> {
  const lines = git(repository.folder, "for-each-ref", "--format=%(refname) %(objectname)").trim().split("\n");
  return Object.fromEntries(lines.map((line) => line.split(" ")));
}

export function openIssue(
  repository: Repository,
  fields: Pick<Issue, "title" | "head" | "base"> & Partial<Issue>,
): Issue {
  if (fields.head && !refsOf(repository)[`refs/heads/${fields.head}`]) throw new Error("Head ref must be a branch");
  const number = repository.issues.length + 1;
  const times = { createdAt: timeOf(repository), updatedAt: timeOf(repository) };
  const lists = { comments: [], reviews: [], events: [] };
  const issue: Issue = { number, body: "", state: "OPEN", ...times, ...lists, ...fields, labels: [] };
  actingOn(repository, issue, fields.user?.login ?? ACCOUNT).addLabels(fields.labels ?? []);
  repository.issues.push(issue);
  return issue;
}

/** Only by fast-forward, which is all that the tests need. */
export function merge(repository: Repository, { head, base }: Pick<Issue, "head" | "base">): void {
  git(repository.folder, "fetch", "--quiet", ".", `${head}:${base}`);
}
