// What each task needs from GitHub, from its row alone.
import { predecessorsIn } from "../order.ts";
import { isFinished } from "../task.ts";
import type { TaskRow } from "../task-list.ts";
import type { GithubRecord } from "./record.ts";

/** How `undelivered` begins when trying again would change nothing. */
export const NO_CHANGE = "There is no change to deliver";
export const hasNoChange = ({ undelivered }: Pick<TaskRow, "undelivered">) =>
  undelivered?.startsWith(NO_CHANGE) === true;

type Row = Pick<TaskRow, "id" | "state" | "since" | "source" | "pullRequest" | "undelivered" | "comparison">;

/** The number of its pull request, unless that is known to be closed, or is in a repository that the box has left. */
export function openPull({ id, pullRequest }: Row, { tasks, repository }: GithubRecord): number | undefined {
  const isHere = pullRequest?.url.toLowerCase().includes(`/${repository.toLowerCase()}/pull/`);
  return isHere && pullRequest?.number !== tasks[id]?.closed ? pullRequest?.number : undefined;
}

/** A reply on an issue that several agents attempt would not say whom it is for. */
const ownIssue = ({ source, comparison }: Row) => (source.type === "issue" && !comparison ? source.number : undefined);

/** Where its questions and failures are posted. */
export const findThread = (row: Row, record: GithubRecord) => openPull(row, record) ?? ownIssue(row);

export function dueFor(row: Row, record: GithubRecord): "deliver" | "tell" | "close" | undefined {
  const { state, since, source, pullRequest } = row;
  // A wave opens its pull requests itself, once it knows which of them conflict.
  if (source.type === "run" || (source.type === "wave" && !source.hasWaveEnded && !pullRequest)) return undefined;
  const { delivered, told } = record.tasks[row.id] ?? {};
  if (state === "review" && delivered !== since) return "deliver";
  if (state === "rejected" || state === "cancelled") return openPull(row, record) ? "close" : undefined;
  if (!record.steering || told === since || !findThread(row, record)) return undefined;
  const isBadNews = state === "failed" || (state === "review" && hasNoChange(row));
  return state === "waiting" || (isBadNews && since >= record.steering.noticedAt) ? "tell" : undefined;
}

/** The id of the task that each watched issue or pull request belongs to. */
export function watchedThreads(rows: TaskRow[], record: GithubRecord): Map<number, string> {
  const watched = new Map<number, string>();
  const predecessors = predecessorsIn(rows);
  const builtOn = new Set<string>();
  for (const row of rows) {
    // The rest of a chain is there already.
    if (row.after && !builtOn.has(row.after) && openPull(row, record))
      for (const id of predecessors(row.id)) builtOn.add(id);
  }
  for (const row of rows) {
    const pull = openPull(row, record);
    // The pull request of a task that failed in a revision may still be merged.
    if (pull && (!isFinished(row.state) || row.state === "failed")) watched.set(pull, row.id);
    // Others have to be retargeted when this one is merged.
    if (pull && row.state === "accepted" && builtOn.has(row.id)) watched.set(pull, row.id);
    const issue = ownIssue(row);
    if (issue && record.steering && record.tasks[row.id]?.askedAt && !isFinished(row.state)) watched.set(issue, row.id);
  }
  return watched;
}
