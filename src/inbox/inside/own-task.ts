import { SESSION_VARIABLE, TASK_VARIABLE } from "../paths.ts";

/** The task that the calling session works on. A shell and a single session have none. */
export function ownTask(env = process.env): { task: string; session: string } | undefined {
  const [task, session] = [env[TASK_VARIABLE], env[SESSION_VARIABLE]];
  return task && session ? { task, session } : undefined;
}
