import { isFinished } from "../../task.ts";
import { watchedThreads } from "../due.ts";
import { LIST_UPDATED, type Updated } from "../protocol.ts";
import { isBefore, type SyncContext, settledBy } from "./context.ts";

const MAX_PAGES = 20;
const REREAD_AFTER_MS = 30 * 60_000;

async function labelledIssues({ github }: SyncContext, label: string): Promise<number[]> {
  const numbers: number[] = [];
  for (let page = 1, hasMore = true; hasMore && page <= MAX_PAGES; page++) {
    const listed = await github.ask(LIST_UPDATED, { page, label });
    numbers.push(...(listed?.items ?? []).flatMap((item) => (item.openIssueLabels.includes(label) ? item.number : [])));
    hasMore = listed?.hasMore === true;
  }
  return numbers.reverse();
}

/** GitHub does not promise that a review moves its pull request up the list, so one that is long unread is read too. */
function rereadOldest({ record, queue }: SyncContext, time: string): void {
  const { readUntil, unread } = record.get();
  const rows = queue.rows().filter(({ state }) => !isFinished(state));
  const readAtMs = (number: number) => Date.parse(readUntil[number] ?? time);
  const [oldest] = [...watchedThreads(rows, record.get()).keys()]
    .filter((number) => !unread.includes(number) && Date.parse(time) - readAtMs(number) > REREAD_AFTER_MS)
    .sort((a, b) => readAtMs(a) - readAtMs(b));
  if (oldest) record.change({ unread: [...unread, oldest] });
}

/** Notes which issues and pull requests need reading. If none has changed, that takes one request, which gets a 304. */
export async function poll(context: SyncContext): Promise<void> {
  const { github, record, queue } = context;
  const { etag, listedUntil, steering } = record.get();
  const { value: first, time } = await github.askWithTime(LIST_UPDATED, { page: 1, etag });
  if (steering) rereadOldest(context, time);
  if (!first) return;
  // It was turned on by this machine's clock.
  const agoMs = steering ? Date.now() - Date.parse(steering.noticedAt) : 0;
  const turnedOn = new Date(Math.floor((Date.parse(time) - agoMs) / 1000) * 1000).toISOString();

  const isNew = ({ updatedAt }: Updated) => listedUntil !== undefined && !isBefore(updatedAt, listedUntil);
  const mayHaveMore = (listed: typeof first | null) => listed?.hasMore === true && listed.items.every(isNew);
  const changed = first.items.filter(isNew);
  let last: typeof first | null = first;
  for (let page = 2; mayHaveMore(last) && page <= MAX_PAGES; page++) {
    last = await github.ask(LIST_UPDATED, { page });
    changed.push(...(last?.items.filter(isNew) ?? []));
  }

  const watched = watchedThreads(queue.rows(), record.get());
  const matters = ({ number, openIssueLabels }: Updated) =>
    watched.has(number) || (steering !== undefined && openIssueLabels.includes(steering.label));
  // The oldest first, so that issues are queued in the order in which they were labelled.
  const unread = changed
    .filter(matters)
    .map(({ number }) => number)
    .reverse();
  if (listedUntil === undefined || mayHaveMore(last)) {
    unread.push(...watched.keys(), ...(steering ? await labelledIssues(context, steering.label) : []));
  }

  const settled = settledBy(time);
  record.change({
    unread: [...new Set([...record.get().unread, ...unread])],
    listedUntil: settled,
    // A second change within the same second could leave the list as it is.
    etag: first.items.every(({ updatedAt }) => isBefore(updatedAt, settled)) ? first.etag : undefined,
    steering: steering && { ...steering, since: steering.since ?? turnedOn },
  });
}
