import { actingOn, deleteRef } from "./conversation.ts";
import { execute, type Thing } from "./execute.ts";
import {
  ACCOUNT,
  type Comment,
  type Grant,
  hasRight,
  type Issue,
  openIssue,
  type Repository,
  type Review,
  refsOf,
  urlOf,
  visible,
  type World,
} from "./world.ts";

const VIEWER = { __typename: "User", id: "U_1", login: ACCOUNT, name: "Lab" };

type Filter = { states?: string[]; headRefName?: string };
type Input = Record<string, string> & { labelIds?: string[] };
type Paging = { first?: number; last?: number; before?: string };

const REVIEW_STATES: Record<string, string> = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED" };

/** GraphQL gives a bot's login without the "[bot]" that REST adds. */
const actor = (login: string | undefined) =>
  login && { __typename: login.endsWith("[bot]") ? "Bot" : "User", login: login.replace("[bot]", "") };

function paged(all: unknown[], { first, last, before }: Paging) {
  const end = before ? Number(before) : Math.min(all.length, first ?? Infinity);
  const start = Math.max(0, end - (last ?? end));
  const pageInfo = { hasNextPage: false, hasPreviousPage: start > 0, startCursor: String(start) };
  return { nodes: all.slice(start, end), totalCount: all.length, pageInfo };
}

const textNode = (text: Issue | Comment) => ({
  ...text,
  author: actor(text.user?.login ?? ACCOUNT),
  editor: actor(text.editor),
});

const connection = (nodes: unknown[]) => ({ nodes, totalCount: nodes.length, pageInfo: { hasNextPage: false } });
const labelNode = (repository: Repository, name: string) => ({
  __typename: "Label",
  id: `LA_${repository.id}_${name}`,
  name,
});

function fail(message: string): never {
  throw new Error(message);
}

function commentNode(repository: Repository, issue: Issue, comment: Comment): Thing {
  return {
    ...textNode(comment),
    __typename: "IssueComment",
    id: `IC_${repository.id}_${comment.id}`,
    url: `${urlOf(repository, issue)}#issuecomment-${comment.id}`,
    repository: () => repositoryNode(repository),
  };
}

function reviewNode(repository: Repository, issue: Issue, review: Review): Thing {
  const comments = review.comments.map((comment) => ({
    ...textNode(comment),
    url: `${urlOf(repository, issue)}#discussion_r${comment.id}`,
    originalLine: comment.line,
  }));
  return {
    ...commentNode(repository, issue, review),
    __typename: "PullRequestReview",
    id: `PRR_${repository.id}_${review.id}`,
    url: `${urlOf(repository, issue)}#pullrequestreview-${review.id}`,
    state: REVIEW_STATES[review.event] ?? "COMMENTED",
    submittedAt: review.createdAt,
    comments: (paging: Paging) => paged(comments, paging),
  };
}

function timeline(issue: Issue, { itemTypes, ...paging }: Paging & { itemTypes: string[] }) {
  const wanted = itemTypes.map((name) => name.replaceAll("_", ""));
  const nodes = issue.events
    .filter(({ type }) => wanted.includes(`${type.toUpperCase()}EVENT`))
    .map(({ type, id, login, label, ...rest }) => ({
      ...rest,
      __typename: `${type}Event`,
      id: `E_${id}`,
      actor: actor(login),
      label: { name: label },
    }));
  return paged(nodes, paging);
}

function issueNode(repository: Repository, issue: Issue): Thing {
  const checks = () => (repository.isPrivate ? fail("Resource not accessible by personal access token") : null);
  const commit = { oid: issue.head && refsOf(repository)[`refs/heads/${issue.head}`], statusCheckRollup: checks };
  const comments = issue.comments.map((comment) => commentNode(repository, issue, comment));
  const reviews = issue.reviews.map((review) => reviewNode(repository, issue, review));
  const { merged } = issue;
  return {
    ...textNode(issue),
    __typename: issue.head ? "PullRequest" : "Issue",
    id: `I_${repository.id}_${issue.number}`,
    url: urlOf(repository, issue),
    repository: () => repositoryNode(repository),
    labels: connection(issue.labels.map((name) => labelNode(repository, name))),
    comments: (paging: Paging) => paged(comments, paging),
    reviews: (paging: Paging) => paged(reviews, paging),
    timelineItems: (filter: Parameters<typeof timeline>[1]) => timeline(issue, filter),
    mergedBy: actor(merged?.login),
    mergeCommit: merged && { oid: merged.oid, signature: merged.isSigned ? { wasSignedByGitHub: true } : null },
    headRefName: issue.head,
    headRefOid: commit.oid ?? "0".repeat(40),
    baseRefName: issue.base,
    headRepository: () => repositoryNode(repository),
    headRepositoryOwner: { login: repository.fullName.split("/")[0] },
    mergeStateStatus: "CLEAN",
    commits: connection([{ commit }]),
  };
}

function repositoryNode(repository: Repository): Thing {
  const [login, name] = repository.fullName.split("/");
  const listed = (arePulls: boolean) => (filter: Filter) =>
    connection(
      repository.issues
        .filter((issue) => Boolean(issue.head) === arePulls && (filter.states?.includes(issue.state) ?? true))
        .filter((issue) => (filter.headRefName ?? issue.head) === issue.head)
        .map((issue) => issueNode(repository, issue)),
    );
  const numbered = ({ number }: { number: number }) =>
    issueNode(repository, repository.issues[number - 1] ?? fail(`Could not resolve the number ${number}.`));
  return {
    __typename: "Repository",
    id: `R_${repository.id}`,
    name,
    nameWithOwner: repository.fullName,
    owner: { login },
    isPrivate: repository.isPrivate,
    hasIssuesEnabled: true,
    mergeCommitAllowed: true,
    viewerPermission: "ADMIN",
    defaultBranchRef: { name: repository.defaultBranch },
    issues: listed(false),
    pullRequests: listed(true),
    issue: numbered,
    pullRequest: numbered,
    issueOrPullRequest: numbered,
    labels: connection(repository.labels.map((label) => labelNode(repository, label))),
  };
}

/** Ids here are KIND_REPOSITORY_KEY. The gate must not count on that. */
export function answerGraphql(world: World, grant: Grant, body: string): object {
  const repositoryNamed = (name: string) =>
    visible(world, grant, name) ?? fail(`Could not resolve to a Repository '${name}'.`);

  function find(id = "") {
    const [, kind, number, key = ""] = /^([A-Z]+)_(\d+)_?(.*)$/.exec(id) ?? [];
    const name = [...world.repositories.values()].find((one) => one.id === Number(number))?.fullName;
    const repository = repositoryNamed(name ?? fail(`Could not resolve to a node with the global id of '${id}'`));
    return { kind, key, repository, issue: () => repository.issues[Number(key) - 1] ?? fail("No such issue.") };
  }

  function node(id: string): Thing {
    const { kind, key, repository, issue } = find(id);
    if (kind === "R") return repositoryNode(repository);
    if (kind === "I") return issueNode(repository, issue());
    if (kind === "LA") return { ...labelNode(repository, key), repository: repositoryNode(repository) };
    for (const parent of repository.issues) {
      const comment = parent.comments.find((each) => String(each.id) === key);
      const review = parent.reviews.find((each) => String(each.id) === key);
      if (kind === "IC" && comment) return commentNode(repository, parent, comment);
      if (kind === "PRR" && review) return reviewNode(repository, parent, review);
    }
    const [, prefix, name] = /^(refs\/\w+\/)(.*)$/.exec(key) ?? [];
    return { __typename: "Ref", id, prefix, name, repository: repositoryNode(repository) };
  }

  const change =
    (idField: string, act: (found: ReturnType<typeof find>, input: Input) => unknown) =>
    ({ input }: { input: Input }) => {
      const found = find(input[idField]);
      if (!hasRight(grant, found.repository)) fail("Resource not accessible by personal access token");
      const made = act(found, input) as Issue;
      const shown = found.repository.issues.includes(made) ? issueNode(found.repository, made) : undefined;
      return { issue: shown, pullRequest: shown, commentEdge: { node: { url: shown?.url } }, labelable: shown };
    };
  const labelsIn = (input: Input) => (input.labelIds ?? []).map((id) => find(id).key);
  const login = grant.account ?? ACCOUNT;
  const act = (idField: string, run: (acting: ReturnType<typeof actingOn>, input: Input) => unknown) =>
    change(idField, ({ repository, issue }, input) => {
      run(actingOn(repository, issue(), login), input);
      return issue();
    });
  const edit = (idField: string) =>
    act(idField, (acting, input) => {
      acting.edit({ title: input.title, body: input.body, base: input.baseRefName });
      if (input.labelIds) acting.setLabels(labelsIn(input));
    });
  const setState = (idField: string, state: Issue["state"]) => act(idField, (acting) => acting.setState(state));
  const open = change("repositoryId", ({ repository }, input) => {
    const { title = "", body = "", headRefName: head, baseRefName: base } = input;
    return openIssue(repository, { title, body, head, base, labels: labelsIn(input) });
  });

  const mutation = {
    createIssue: open,
    createPullRequest: open,
    updateIssue: edit("id"),
    updatePullRequest: edit("pullRequestId"),
    closeIssue: setState("issueId", "CLOSED"),
    reopenIssue: setState("issueId", "OPEN"),
    closePullRequest: setState("pullRequestId", "CLOSED"),
    reopenPullRequest: setState("pullRequestId", "OPEN"),
    addLabelsToLabelable: act("labelableId", (acting, input) => acting.addLabels(labelsIn(input))),
    addComment: act("subjectId", (acting, { body = "" }) => acting.comment(body)),
    addPullRequestReview: act("pullRequestId", (acting, { event = "", body = "", comments = [] }) =>
      acting.review(event, body, [comments].flat() as unknown as Review["comments"]),
    ),
    mergePullRequest: act("pullRequestId", (acting) => acting.merge("push")),
    deleteRef: change("refId", ({ repository, key }) => deleteRef(repository, key, login)),
  };

  const query = {
    viewer: VIEWER,
    __type: { fields: [], enumValues: [] },
    repository: ({ owner, name }: Input) => repositoryNode(repositoryNamed(`${owner}/${name}`)),
    node: ({ id }: { id: string }) => node(id),
    nodes: ({ ids }: { ids: string[] }) =>
      ids.map((id) => {
        try {
          return node(id);
        } catch {
          return null;
        }
      }),
    search({ query: text }: { query: string }) {
      const repository = repositoryNamed(/repo:([\w./-]+)/.exec(text)?.[1] ?? "");
      const label = /label:(\w+)/.exec(text)?.[1];
      const fits = (issue: Issue) =>
        Boolean(issue.head) === /(is|type):pr/.test(text) && (!label || issue.labels.includes(label));
      const nodes = repository.issues.filter(fits).map((issue) => issueNode(repository, issue));
      return { ...connection(nodes), issueCount: nodes.length, edges: nodes.map((found) => ({ node: found })) };
    },
  };
  return execute(JSON.parse(body), { query, mutation });
}
