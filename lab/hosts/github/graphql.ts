import { git } from "../../git.ts";
import { execute, type Thing } from "./execute.ts";
import {
  ACCOUNT,
  type Grant,
  hasRight,
  type Issue,
  merge,
  openIssue,
  type Repository,
  refsOf,
  urlOf,
  visible,
  type World,
} from "./world.ts";

const TIME = "2026-01-01T00:00:00Z";
const VIEWER = { __typename: "User", id: "U_1", login: ACCOUNT, name: "Lab" };

type Filter = { states?: string[]; headRefName?: string };
type Input = Record<string, string> & { labelIds?: string[] };

const connection = (nodes: unknown[]) => ({ nodes, totalCount: nodes.length, pageInfo: { hasNextPage: false } });
const labelNode = (repository: Repository, name: string) => ({
  __typename: "Label",
  id: `LA_${repository.id}_${name}`,
  name,
});

function fail(message: string): never {
  throw new Error(message);
}

function issueNode(repository: Repository, issue: Issue): Thing {
  const checks = () => (repository.isPrivate ? fail("Resource not accessible by personal access token") : null);
  const commit = { oid: issue.head && refsOf(repository)[`refs/heads/${issue.head}`], statusCheckRollup: checks };
  const comments = issue.comments.map(({ id, body }) => ({ id: `IC_${id}`, body, author: VIEWER, createdAt: TIME }));
  return {
    ...issue,
    __typename: issue.head ? "PullRequest" : "Issue",
    id: `I_${repository.id}_${issue.number}`,
    url: urlOf(repository, issue),
    author: VIEWER,
    createdAt: TIME,
    updatedAt: TIME,
    repository: () => repositoryNode(repository),
    labels: connection(issue.labels.map((name) => labelNode(repository, name))),
    comments: connection(comments),
    reviews: connection([]),
    headRefName: issue.head,
    headRefOid: commit.oid,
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
  const set = (idField: string, fields: (input: Input, issue: Issue) => Partial<Issue>) =>
    change(idField, ({ issue }, input) => Object.assign(issue(), fields(input, issue())));
  const edits = (input: Input, issue: Issue) => ({
    title: input.title ?? issue.title,
    body: input.body ?? issue.body,
    labels: input.labelIds ? labelsIn(input) : issue.labels,
  });
  const open = change("repositoryId", ({ repository }, input) => {
    const { title = "", body = "", headRefName: head, baseRefName: base } = input;
    return openIssue(repository, { title, body, head, base, labels: labelsIn(input) });
  });

  const mutation = {
    createIssue: open,
    createPullRequest: open,
    updateIssue: set("id", edits),
    updatePullRequest: set("pullRequestId", edits),
    closeIssue: set("issueId", () => ({ state: "CLOSED" })),
    reopenIssue: set("issueId", () => ({ state: "OPEN" })),
    closePullRequest: set("pullRequestId", () => ({ state: "CLOSED" })),
    reopenPullRequest: set("pullRequestId", () => ({ state: "OPEN" })),
    addLabelsToLabelable: set("labelableId", (input, { labels }) => ({ labels: [...labels, ...labelsIn(input)] })),
    addComment: set("subjectId", ({ body = "" }, { comments }) => ({
      comments: [...comments, { id: comments.length + 1, body }],
    })),
    addPullRequestReview: set("pullRequestId", ({ event = "", body = "" }, { reviews }) => ({
      reviews: [...reviews, { event, body }],
    })),
    mergePullRequest: change("pullRequestId", ({ repository, issue }) => {
      merge(repository, issue());
      return Object.assign(issue(), { state: "MERGED" });
    }),
    deleteRef: change("refId", ({ repository, key }) => git(repository.folder, "update-ref", "-d", key)),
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
