import { SESSION_VARIABLE, TASK_VARIABLE } from "../paths.ts";

/** The task that the calling session works on. A shell and a single session have none. */
export function ownTask(): { task: string; session: string } | undefined {
  const [task, session] = [process.env[TASK_VARIABLE], process.env[SESSION_VARIABLE]];
  return task && session ? { task, session } : undefined;
}
