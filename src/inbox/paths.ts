// Apart from the schemas, because the hook's bundle holds no library.
import { defineMethod } from "../lib/rpc.ts";

/** Every process of a session inherits this variable, even one that leaves its parent. */
export const SESSION_VARIABLE = "WALLEDBOX_SESSION";
/** The id of the task that a session works on. It is empty in a session that has none to finish. */
export const TASK_VARIABLE = "WALLEDBOX_TASK";

/** In each denial by the harness, so that it is not taken for one by a hook of the project. */
export const HARNESS_MARK = "walledbox harness";

/** An older hook does not name its session. */
export const TAKE_MESSAGES = defineMethod(
  "POST /agent/take",
  { parse: (value): { session?: unknown } => Object(value) },
  { parse: (value) => value as { messages: string[] } },
);

/** The gate keeps this file beside the box's socket while a message waits, so that the hook need not ask. */
export const MESSAGE_FLAG = "message-waiting";
/** The same, for one session of a task. */
export const sessionMessageFlag = (session: string) => `${MESSAGE_FLAG}.${session}`;

/** Whether a value of WALLEDBOX_TASK names a task of the queue, which has a worktree, rather than the task of `run`. */
export const isQueuedTask = (task: string | undefined): task is string => /^t[1-9]\d{0,8}$/.test(task ?? "");
