import type { CommandScope } from "../../../box/warden/box-command.ts";
import { endSessionProcesses } from "../../../sessions/control/box-commands.ts";
import type { LoopAccess } from "../../../sessions/warden/loop/round.ts";
import type { Warden } from "../../../warden/context.ts";
import type { TaskMail } from "../mail.ts";
import type { Queue } from "../queue.ts";
import type { SessionBook } from "./session-book.ts";

/** What each part of the runner works with. */
export type RunnerContext = { warden: Warden; queue: Queue; mail: TaskMail; loop: LoopAccess; book: SessionBook };

/** Lets `work` run commands in the box for a task, and ends what they leave running. */
export async function withCommands<T>(
  warden: Warden,
  task: string,
  signal: AbortSignal,
  work: (scope: CommandScope) => Promise<T>,
): Promise<T> {
  const mark = `task-${task}`;
  try {
    return await work({ warden, mark, signal });
  } finally {
    await endSessionProcesses(warden.engine, (await warden.installed()).name, { session: mark, wrapper: [] });
  }
}
