// What these select is parsed by ../thread.ts.
const WHO = "{ __typename login }";
const WRITTEN = `url body author ${WHO} editor ${WHO} lastEditedAt createdAt`;
const PAGE = "pageInfo { hasPreviousPage startCursor }";
const COMMON = `${WRITTEN} number title
  comments(last: 50, before: $commentsBefore) { ${PAGE} nodes { ${WRITTEN} } }`;
/** An issue's `closer` can be a project, which the token may not see, so only a pull request's is asked for. */
const closed = (fields: string) =>
  `closed: timelineItems(last: 1, itemTypes: [CLOSED_EVENT]) { nodes { ... on ClosedEvent { ${fields} } } }`;
const BRANCH_EVENTS = ["HeadRefDeleted", "BaseRefDeleted", "HeadRefForcePushed", "BaseRefForcePushed"];
const itemType = (name: string) => `${name.replace(/\B[A-Z]/g, "_$&").toUpperCase()}_EVENT`;

/** The two kinds of `state` differ in type, so GraphQL does not let them share a name. */
export const THREAD_QUERY = `query WalledboxThread(
  $owner: String!, $name: String!, $number: Int!, $commentsBefore: String, $reviewsBefore: String
) {
  viewer { login }
  repository(owner: $owner, name: $name) { issueOrPullRequest(number: $number) {
    __typename
    ... on Issue {
      ${COMMON} issueState: state labels(first: 100) { nodes { name } }
      ${closed("createdAt")}
      labelled: timelineItems(last: 100, itemTypes: [LABELED_EVENT]) {
        nodes { ... on LabeledEvent { id actor ${WHO} createdAt label { name } } }
      }
      renamed: timelineItems(first: 100, itemTypes: [RENAMED_TITLE_EVENT]) {
        nodes { ... on RenamedTitleEvent { actor ${WHO} createdAt previousTitle currentTitle } }
      }
    }
    ... on PullRequest {
      ${COMMON} state baseRefName headRefOid closedAt mergedBy ${WHO}
      ${closed(`actor ${WHO} closer { __typename }`)}
      mergeCommit { oid signature { wasSignedByGitHub } }
      branchChanges: timelineItems(last: 100, itemTypes: [${BRANCH_EVENTS.map(itemType)}]) {
        nodes { ${BRANCH_EVENTS.map((name) => `... on ${name}Event { createdAt }`).join(" ")} }
      }
      reviews(last: 50, before: $reviewsBefore) { ${PAGE} nodes { ${WRITTEN} id state submittedAt } }
    }
  } }
}`;

export const REVIEW_QUERY = `query WalledboxReview($id: ID!, $before: String) {
  node(id: $id) { ... on PullRequestReview {
    repository { nameWithOwner }
    comments(last: 50, before: $before) { ${PAGE} nodes { ${WRITTEN} path line originalLine } }
  } }
}`;
