// What happens to an issue or a pull request after it is opened, whether a person or a token does it.
import { git } from "../../git.ts";
import type { Comment, Issue, IssueEvent, LineComment, Repository } from "./world.ts";

let lastId = 1000;

/** GitHub's times are in whole seconds. */
export const timeOf = (repository: Repository) => new Date(repository.now()).toISOString().replace(/\.\d+/, "");

export function actingOn(repository: Repository, issue: Issue, login: string) {
  const touch = () => {
    issue.updatedAt = timeOf(repository);
    return issue.updatedAt;
  };
  const written = (body: string): Comment => ({ id: ++lastId, body, user: { login }, createdAt: touch() });
  const note = (type: string, fields: Partial<IssueEvent> = {}) =>
    void issue.events.push({ id: ++lastId, type, login, createdAt: touch(), ...fields });
  const rewrite = (text: Issue | Comment, body: string) =>
    void Object.assign(text, { body, editor: login, lastEditedAt: touch() });

  function setState(state: Issue["state"]): void {
    if (state === issue.state) return;
    note(state === "OPEN" ? "Reopened" : "Closed");
    Object.assign(issue, { state, closedAt: state === "OPEN" ? undefined : touch() });
  }

  function setLabels(labels: string[]): void {
    for (const label of labels) if (!issue.labels.includes(label)) note("Labeled", { label });
    issue.labels = [...new Set(labels)];
    touch();
  }

  return {
    setState,
    setLabels,
    addLabels: (labels: string[]) => setLabels([...issue.labels, ...labels]),
    edit({ title, body, base }: Partial<Issue>): void {
      if (title && title !== issue.title) note("RenamedTitle", { previousTitle: issue.title, currentTitle: title });
      if (typeof body === "string" && body !== issue.body) rewrite(issue, body);
      Object.assign(issue, { title: title ?? issue.title, base: base ?? issue.base });
      touch();
    },
    comment(body: string): number {
      issue.comments.push(written(body));
      return lastId;
    },
    editComment(id: number, body: string): void {
      const comment = issue.comments.find((each) => each.id === id);
      if (comment) rewrite(comment, body);
    },
    review(event: string, body: string, comments: Pick<LineComment, "path" | "line" | "body">[] = []): void {
      issue.reviews.push({ ...written(body), event, comments: comments.map((one) => ({ ...written(""), ...one })) });
    },
    /** GitHub signs the commit that its button makes. It also counts a push of the commits to the base as a merge. */
    merge(how: "button" | "push" = "button"): void {
      const run = (...args: string[]) => git(repository.folder, ...args).trim();
      const [base = "", head = ""] = [issue.base, issue.head].map((name) => run("rev-parse", `refs/heads/${name}`));
      const makeMerge = () =>
        run("commit-tree", "-p", base, "-p", head, "-m", "Merge", run("merge-tree", "--write-tree", base, head));
      const oid = how === "button" ? makeMerge() : head;
      run("update-ref", `refs/heads/${issue.base}`, oid);
      issue.merged = { login, oid, isSigned: how === "button" };
      setState("MERGED");
      const closed = repository.issues[Number(/^Closes #(\d+)/m.exec(issue.body)?.[1]) - 1];
      if (closed && issue.base === repository.defaultBranch) actingOn(repository, closed, login).setState("CLOSED");
    },
    /** An open pull request closes with its branch. */
    noteBranchDeleted(): void {
      note("HeadRefDeleted");
      if (issue.state === "OPEN") setState("CLOSED");
    },
  };
}

export function deleteRef(repository: Repository, ref: string, login: string): void {
  git(repository.folder, "update-ref", "-d", ref);
  for (const issue of repository.issues) {
    if (`refs/heads/${issue.head}` === ref) actingOn(repository, issue, login).noteBranchDeleted();
  }
}
