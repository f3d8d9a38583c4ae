import { git } from "../../git.ts";
import { actionsOf, LOG_STORE } from "./actions.ts";
import { actingOn, deleteRef } from "./conversation.ts";
import { answerGitData } from "./git-data.ts";
import {
  ACCOUNT,
  type Grant,
  hasRight,
  type Issue,
  type LineComment,
  merge,
  openIssue,
  type Repository,
  type Right,
  refsOf,
  urlOf,
  visible,
  type World,
} from "./world.ts";

export type Reply = [status: number, json?: unknown, headers?: Record<string, string>];

type Fields = Issue & { name: string; event?: string; comments: LineComment[] };

const NOT_FOUND: Reply = [404, { message: "Not Found" }];
const FORBIDDEN: Reply = [403, { message: "Resource not accessible by personal access token" }];
const NEEDS_LOGIN: Reply = [401, { message: "Requires authentication" }];

const RIGHTS: [RegExp, Right][] = [
  [/^(keys|hooks)/, "administration"],
  [/^actions\/secrets/, "secrets"],
  [/^actions/, "actions"],
  [/^(issues|labels)/, "issues"],
  [/^pulls(?!\/\d+\/merge)/, "pull_requests"],
  [/./, "contents"],
];

function describe(repository: Repository) {
  const { id, fullName, isPrivate, defaultBranch } = repository;
  return { id, node_id: `R_${id}`, full_name: fullName, private: isPrivate, default_branch: defaultBranch };
}

function shown(repository: Repository, issue: Issue) {
  const { number, title, body, user, author_association, head, base, state, updatedAt } = issue;
  return {
    ...{ number, title, body, user, author_association, html_url: urlOf(repository, issue), updated_at: updatedAt },
    state: state === "OPEN" ? "open" : "closed",
    labels: issue.labels.map((name) => ({ name })),
    comments: issue.comments.length,
    ...(head && { pull_request: {}, head: { ref: head }, base: { ref: base } }),
  };
}

const issueWithComment = (repository: Repository, id: number) =>
  repository.issues.find(({ comments }) => comments.some((comment) => comment.id === id));

function refusalToOpen(repository: Repository, { head, base }: Issue): string | undefined {
  const [from, to] = [head, base].map((name) => refsOf(repository)[`refs/heads/${name}`]);
  if (!from || !to) return "A branch is invalid.";
  if (repository.issues.some((pull) => pull.state === "OPEN" && pull.head === head && pull.base === base))
    return `A pull request already exists for ${head}.`;
  return git(repository.folder, "rev-list", from, `^${to}`) ? undefined : `No commits between ${base} and ${head}`;
}

function read(repository: Repository, path: string, url: URL): Reply {
  if (path === "") return [200, describe(repository)];
  if (path === "actions/runs/1/logs")
    return [302, undefined, { location: `https://${LOG_STORE}/logs.zip?sig=made-up` }];
  if (path.startsWith("branches/")) return [200, { protected: false }];
  const account = /^collaborators\/(.+)\/permission$/.exec(path)?.[1];
  if (account?.endsWith("[bot]")) return [404, { message: `${account} is not a user` }];
  const permissions: Record<string, string> = { [ACCOUNT]: "admin", ...repository.permissions };
  if (account) return [200, { permission: permissions[account] ?? (repository.isPrivate ? "none" : "read") }];
  const [, isComment, number] = /^(?:issues|pulls)\/(comments\/)?(\d+)$/.exec(path) ?? [];
  const one = isComment ? issueWithComment(repository, Number(number)) : repository.issues[Number(number) - 1];
  if (one) return [200, isComment ? one.comments.find(({ id }) => id === Number(number)) : shown(repository, one)];
  if (["collaborators", "keys", "hooks", "actions/secrets"].includes(path)) return [200, []];
  if (path === "issues" || path === "pulls") {
    const [creator, state] = [url.searchParams.get("creator"), url.searchParams.get("state") ?? "open"];
    const [label, head] = [url.searchParams.get("labels"), url.searchParams.get("head")?.split(":")[1]];
    const all = repository.issues
      .filter((issue) => (!label || issue.labels.includes(label)) && (!head || issue.head === head))
      .map((issue) => shown(repository, issue))
      .filter((issue) => (path === "issues" || issue.head) && (!creator || issue.user?.login === creator))
      .filter((issue) => state === "all" || issue.state === state);
    if (url.searchParams.get("sort") === "updated")
      all.reverse().sort((a, b) => b.updated_at.localeCompare(a.updated_at));
    const [page, size] = [Number(url.searchParams.get("page") ?? 1), Number(url.searchParams.get("per_page") ?? 30)];
    const query = new URLSearchParams({ ...Object.fromEntries(url.searchParams), page: String(page + 1) });
    const next = `<https://api.github.com/repositories/${repository.id}/${path}?${query}>; rel="next"`;
    return [200, all.slice((page - 1) * size, page * size), page * size < all.length ? { link: next } : {}];
  }
  const state = repository.workflowStates?.[path.replace("actions/workflows/", "")];
  if (state) return [200, { state }];
  const found = actionsOf(repository)[path];
  return found ? [200, found] : NOT_FOUND;
}

function write(repository: Repository, request: string, fields: Fields, login: string): Reply {
  const issue = repository.issues[Number(request.split("/")[1]) - 1];
  const route = request.replace(/\/\d+/, "/N");
  if (route === "POST issues" || route === "POST pulls") {
    const message = route === "POST pulls" && refusalToOpen(repository, fields);
    if (message) return [422, { message: "Validation Failed", errors: [{ code: "custom", message }] }];
    const opened = openIssue(repository, { ...fields, user: { login }, author_association: "OWNER" });
    return [201, shown(repository, opened)];
  }
  if (route === "POST labels") {
    repository.labels.push(fields.name);
    return [201, fields];
  }
  if (request.startsWith("DELETE git/refs/")) {
    const ref = request.slice("DELETE git/".length);
    if (!refsOf(repository)[ref]) return [422, { message: "Reference does not exist" }];
    deleteRef(repository, ref, login);
    return [204];
  }
  if (route === "POST merges") merge(repository, fields);
  if (route === "PATCH issues/comments/N") {
    const id = Number(request.split("/")[2]);
    const parent = issueWithComment(repository, id);
    if (parent) actingOn(repository, parent, login).editComment(id, fields.body);
  }
  const acting = issue && actingOn(repository, issue, login);
  if (route === "POST issues/N/comments") acting?.comment(fields.body);
  if (route === "POST issues/N/labels") acting?.addLabels(fields.labels);
  if (route === "POST pulls/N/reviews") acting?.review(fields.event ?? "COMMENT", fields.body, fields.comments);
  if (route === "PUT pulls/N/merge") acting?.merge("push");
  if (issue && acting && (route === "PATCH issues/N" || route === "PATCH pulls/N")) {
    acting.edit(fields);
    if (fields.labels) acting.setLabels(fields.labels);
    if (fields.state) acting.setState(fields.state.toUpperCase() === "OPEN" ? "OPEN" : "CLOSED");
    return [200, shown(repository, issue)];
  }
  // Any other write is said to succeed, so that only the gate can be why a test sees one refused.
  return [200, {}];
}

/** api.github.com, but for /graphql. */
export function answerRest(world: World, grant: Grant | undefined, method: string, url: URL, body: string): Reply {
  const all = [...world.repositories.values()];
  if (url.pathname === "/") return [200, {}];
  if (url.pathname === "/user") return grant ? [200, { login: ACCOUNT }] : NEEDS_LOGIN;
  if (url.pathname === "/user/repos") {
    const wantsPrivate = url.searchParams.get("visibility") === "private";
    const listed = all.filter((one) => one.isPrivate === wantsPrivate && visible(world, grant, one.fullName));
    return grant ? [200, listed.map(describe)] : NEEDS_LOGIN;
  }
  const address = /^\/(?:repos\/([^/]+\/[^/]+)|repositories\/(\d+))\/?(.*)$/;
  const [, name, id, path = ""] = address.exec(decodeURIComponent(url.pathname)) ?? [];
  const repository = visible(world, grant, name ?? all.find((one) => one.id === Number(id))?.fullName ?? "");
  if (!repository) return NOT_FOUND;
  if (repository.movedTo) {
    const location = `https://api.github.com/repos/${repository.movedTo}/${path}`;
    return [method === "GET" ? 301 : 307, { message: "Moved Permanently" }, { location }];
  }
  const right = RIGHTS.find(([pattern]) => pattern.test(path))?.[1];
  const isOpenToAll =
    method === "GET" &&
    !repository.isPrivate &&
    right !== "administration" &&
    right !== "secrets" &&
    !path.startsWith("collaborators");
  if (!isOpenToAll && !hasRight(grant, repository, right)) return grant ? FORBIDDEN : NEEDS_LOGIN;
  const [request, fields] = [`${method} ${path}`, JSON.parse(body || "{}")];
  return (
    answerGitData(repository, request, fields, world.now()) ??
    (method === "GET" ? read(repository, path, url) : write(repository, request, fields, grant?.account ?? ACCOUNT))
  );
}
