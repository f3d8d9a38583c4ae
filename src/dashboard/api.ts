// The contract between the dashboard's server and its page. Browser code may import this file, and views.ts for types.
//
// The page: every address outside /api/ gives the same HTML, with <div id="app">, /dashboard.js and /dashboard.css.
// Its policy allows no inline script, no <style> and no style="" in markup. Images and fonts must be data: addresses.
//
// The secret: the printed address is http://127.0.0.1:PORT/#SECRET. Every request under /api/ carries it as
// `Authorization: Bearer SECRET`. It is never a cookie, which the browser would also send to other local ports.
//
// Text: any string may be the box's own, and is sent as it is. Show it only as text, through lib/plain-text.ts.
// Times are ISO strings in UTC, unless a name ends in Ms.
import type { Comparison } from "../tasks/comparison.ts";
import type { AddRequest, ChangeRequest } from "../tasks/protocol.ts";

import type { TaskRow } from "../tasks/task-list.ts";
import type { LineComment } from "./review-comment.ts";
import type * as View from "./views.ts";

export const TICK_MS = 2000;
export const SESSIONS_PER_PAGE = 50;
export const MAX_TRANSCRIPT_ENTRIES = 500;
/** Lines of patch in one diff, with their context. `walledbox diff` also cuts a file at 1 MiB, and all at 8 MiB. */
export const MAX_DIFF_LINES = 30_000;

type InBox<More = unknown> = { box: string } & More;

/** `GET /api/NAME?box=...&...` gives the result as JSON. All of these work on a stopped box. */
export type Views = {
  /** The same value as the `overview` event. */
  overview: { query: Record<string, never>; result: View.Overview };
  tasks: { query: InBox; result: View.TaskBoard };
  task: { query: InBox<{ id: string }>; result: View.TaskDetail };
  /**
   * `of` is the id of a task or a session. It starts a container and takes seconds, so show `task` meanwhile, and ask
   * again only when the task's `since` changes or the owner says so. It is refused while the kill switch is on.
   */
  diff: { query: InBox<{ of: string }>; result: View.Diff };
  /** The attempts of several agents at the task `id`. It is as slow as a diff of each. */
  comparison: { query: InBox<{ id: string }>; result: Comparison & { isFresh: boolean } };
  /** Newest first. The first page is 1, and a page past the end gives the last. `task` keeps one task's sessions. */
  sessions: { query: InBox<{ page?: number; task?: string }>; result: View.SessionPage };
  /**
   * At most `limit` entries (default and most: MAX_TRANSCRIPT_ENTRIES), from the index `from` (default 0). A negative
   * `from` counts from the end. Entries are only ever added, so to follow a session, ask from the number that you have.
   */
  transcript: { query: InBox<{ session: string; from?: number; limit?: number }>; result: View.Transcript };
  inbox: { query: InBox; result: View.Inbox };
  network: { query: InBox; result: View.Network };
  spending: { query: InBox; result: View.Spending };
  storage: { query: InBox; result: View.Storage };
  snapshots: { query: InBox; result: View.Snapshots };
};
export type ViewName = keyof Views;

/** `text` says what happened, as the command would. `warnings` are to be shown although it succeeded. */
export type Done = { text: View.Prose; warnings: View.Prose[] };
type TasksDone = Done & { tasks: TaskRow[] };

/**
 * `POST /api/NAME` with a JSON body and `Content-Type: application/json`. The browser adds the `Origin`.
 * All but `kill` need the box's warden to be running, and otherwise fail with the command that starts it.
 * No action changes a wall.
 */
export type Actions = {
  /** The least is `{ from: { texts: ["Fix the login page"] } }`. */
  "add-tasks": { body: InBox<{ request: AddRequest }>; result: TasksDone };
  /**
   * Move, edit, cancel, retry, accept or reject. `TaskCard.can` says which of them a task's state allows. An accept
   * must have a `seenCommit`.
   */
  "change-tasks": { body: InBox<{ request: ChangeRequest }>; result: TasksDone };
  /** Sends a task back from review, with the one message that `reviewComment` makes of `text` and `comments`. */
  "send-back": { body: InBox<{ id: string; text: string; comments: LineComment[] }>; result: TasksDone };
  /**
   * A message of at most MAX_MESSAGE_LENGTH. To answer a question, add its `replyTo`. With neither `task` nor
   * `answer`, it goes where `walledbox tell` sends it, which fails if `Inbox.recipients` has more than one task.
   */
  tell: { body: InBox<{ text: string } & View.ReplyTo>; result: Done };
  /** With `afterSession`, the running session may finish. */
  pause: { body: InBox<{ afterSession?: boolean }>; result: Done };
  resume: { body: InBox; result: Done };
  /** As `walledbox inbox --clear`: dismisses the notices, and the questions that no task waits on. */
  "clear-inbox": { body: InBox; result: Done };
  /** Stops every box. Unless it succeeds, the kill is not confirmed. Show what lasts from `Overview.killed`. */
  kill: { body: Record<string, never>; result: Done };
};
export type ActionName = keyof Actions;

/**
 * The body of every answer under /api/ that is not 200. 401: the secret is wrong. 403: the Host or Origin is.
 * 400, 413 and 415: the request is malformed. 404: there is no such box, task, session or address.
 * 409: it was refused or it failed, as the command would be. 500: anything else. 504: a view took too long.
 */
export type ApiError = { error: View.Problem };

/**
 * `GET /api/events` is a stream of server-sent events, each one line `data: JSON` and an empty line. Read it with
 * `fetch`, since EventSource cannot send the secret. A browser allows six connections to one server, so keep one
 * stream to a tab. Nothing is replayed: after connecting again, ask again for the view that is open.
 */
export type ServerEvent =
  // As soon as the boxes are listed, and whenever it differs from the last.
  | { type: "overview"; overview: View.Overview }
  // These views of the box may be out of date. It comes at most about once a second for a box, and after each action.
  | { type: "changed"; box: string; views: ViewName[] }
  // At once, and then every TICK_MS. If several are missed, the server hangs and all that is shown is stale.
  | { type: "tick"; time: string };
