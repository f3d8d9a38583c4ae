// Keeps the tasks and GitHub in step. Each piece of work fails and is tried again by itself, so none holds up another.
import { doubledMs } from "../../../lib/backoff.ts";
import { errorMessage, Failure } from "../../../lib/failure.ts";
import { plainLine } from "../../../lib/plain-text.ts";
import { isFinished } from "../../task.ts";
import { dueFor, watchedThreads } from "../due.ts";
import { isProblem } from "../failure.ts";
import { ACCESS } from "../protocol.ts";
import { freshRecord } from "../record.ts";
import type { SyncContext } from "./context.ts";
import { poll } from "./poll.ts";
import { DOUBT_PREFIX, readThread } from "./read.ts";
import { TASK_JOBS } from "./task-jobs.ts";

const ALERT = "github-tasks";
const FIRST_RETRY_MS = 5000;
const LONGEST_RETRY_MS = 5 * 60_000;
/** A failure that may pass by itself raises the alert after this long. */
const LASTING_MS = 15 * 60_000;

type Settings = { repository: string; label: string; pollMs: number };
type Failing = { error: unknown; what: string; count: number; sinceMs: number; retryAtMs: number };

function follow({ record }: SyncContext, { repository, label }: Settings, now: Date): void {
  if (record.get().repository !== repository) record.change({ ...freshRecord(repository), steering: undefined });
  if ((record.get().steering?.label ?? "") === label) return;
  const steering = label ? { label, noticedAt: now.toISOString() } : undefined;
  record.change({ steering, listedUntil: undefined, etag: undefined });
}

/** Forgets what is no longer watched, and has whatever is newly watched read once. */
function tidy({ record, queue, alerts }: SyncContext): boolean {
  const { unread, readUntil, tasks, steering } = record.get();
  const rows = queue.rows();
  const watched = watchedThreads(rows, record.get());
  const listed = new Set(rows.map(({ id }) => id));
  const isIdle = watched.size === 0 && !steering;
  const finished = new Set(rows.flatMap(({ id, state }) => (isFinished(state) ? id : [])));
  const toRead = [...watched].flatMap(([number, id]) => {
    const hasNeedlessAlert = finished.has(id) && alerts.causes().includes(`${DOUBT_PREFIX}${number}`);
    return !readUntil[number] || hasNeedlessAlert ? number : [];
  });
  record.change({
    unread: isIdle ? [] : [...new Set([...unread, ...toRead])],
    readUntil: Object.fromEntries(Object.entries(readUntil).filter(([number]) => watched.has(Number(number)))),
    tasks: Object.fromEntries(Object.entries(tasks).filter(([id]) => listed.has(id))),
    ...(isIdle && { listedUntil: undefined, etag: undefined }),
  });
  for (const cause of alerts.causes()) {
    if (cause.startsWith(DOUBT_PREFIX) && !watched.has(Number(cause.slice(DOUBT_PREFIX.length)))) alerts.clear(cause);
  }
  return !isIdle;
}

export function createSync(now: () => number = Date.now) {
  const failing = new Map<string, Failing>();
  let polledAtMs = -Infinity;
  let hasSucceeded = false;

  function report({ alerts }: SyncContext, hasWork: boolean): void {
    const lasting = [...failing.values()].find(
      ({ error, sinceMs }) =>
        isProblem(error, "no-login", "off", "rejected", "forbidden", "missing") || now() - sinceMs >= LASTING_MS,
    );
    if (lasting) {
      const { what, error } = lasting;
      const next = (error instanceof Failure && error.next) || "It is tried again every few minutes.";
      alerts.raise({ cause: ALERT, text: plainLine(`walledbox cannot ${what}. ${errorMessage(error)}`), next });
    } else if (!hasWork || (hasSucceeded && failing.size === 0)) alerts.clear(ALERT);
  }

  return async (context: SyncContext, settings: Settings): Promise<void> => {
    const { github, queue, record } = context;
    const wanted = new Set<string>();
    async function attempt(key: string, what: string, work: () => Promise<unknown>): Promise<void> {
      wanted.add(key);
      const before = failing.get(key);
      if (before && now() < before.retryAtMs) return;
      try {
        await work();
        failing.delete(key);
        hasSucceeded = true;
      } catch (error) {
        const { count = 0, sinceMs = now() } = before ?? {};
        const retryAtMs = now() + doubledMs(FIRST_RETRY_MS, count, LONGEST_RETRY_MS);
        failing.set(key, { error, what, count: count + 1, sinceMs, retryAtMs });
      }
    }

    follow(context, settings, new Date(now()));
    const isWatching = tidy(context);
    const due = settings.repository ? queue.rows().filter((row) => dueFor(row, record.get())) : [];
    // A box that has never had a login has not been set up for GitHub, which is no fault.
    const isSetUp = () => github.ask(ACCESS, {}).then(Boolean, (error) => !isProblem(error, "off", "no-login"));
    const hasWork = isWatching || (due.length > 0 && (await isSetUp()));

    const isStarting = () => record.get().steering !== undefined && !record.get().steering?.since;
    if (isWatching && (isStarting() || failing.has("poll") || now() - polledAtMs >= settings.pollMs)) {
      polledAtMs = now();
      await attempt("poll", "follow tasks on GitHub", () => poll(context));
    }
    for (const number of isStarting() ? [] : record.get().unread) {
      await attempt(`read ${number}`, `read #${number} on GitHub`, () => readThread(context, number));
    }
    for (const { id } of hasWork ? due : []) {
      // It may have changed while others were served.
      const task = queue.find(id);
      const job = task && dueFor(task, record.get());
      const what = job === "deliver" ? `deliver ${id}` : `write about ${id} on GitHub`;
      if (job) await attempt(`${job} ${id} ${task.since}`, what, () => TASK_JOBS[job](context, id));
    }
    for (const key of failing.keys()) if (!wanted.has(key)) failing.delete(key);
    report(context, hasWork);
  };
}
