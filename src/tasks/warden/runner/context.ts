import type { CommandScope } from "../../../box/warden/box-command.ts";
import { endSessionProcesses } from "../../../sessions/control/box-commands.ts";
import type { LoopAccess } from "../../../sessions/warden/loop/round.ts";
import type { Warden } from "../../../warden/context.ts";
import type { TaskMail } from "../mail.ts";
import type { Queue } from "../queue.ts";
import type { ProviderHolds } from "./provider-holds.ts";
import type { SessionRecords } from "./session-records.ts";

/** What each part of the runner works with. */
export type RunnerContext = {
  warden: Warden;
  queue: Queue;
  mail: TaskMail;
  loop: LoopAccess;
  records: SessionRecords;
  holds: ProviderHolds;
};

/** Whatever else the box said in that state is not to be believed, and only a restart may end the processes. */
export class ProcessesLeft extends Error {
  constructor() {
    super("Its processes could not be ended, as happens when the box's processes or memory are used up.");
  }
}

/** Ends what was started under `mark`, or throws. The first try may be ended by what it is there to end. */
export async function sweep({ engine, installed }: Warden, mark: string): Promise<void> {
  const { name } = await installed();
  const attempt = () => endSessionProcesses(engine, name, { session: mark, wrapper: [] });
  if (!((await attempt()) || (await attempt()))) throw new ProcessesLeft();
}

/** Lets `work` run commands in the box for a task, and ends what they leave running. */
export function withCommands<T>(
  warden: Warden,
  task: string,
  signal: AbortSignal,
  work: (scope: CommandScope) => Promise<T>,
): Promise<T> {
  const mark = `task-${task}`;
  return work({ warden, mark, signal }).finally(() => sweep(warden, mark));
}
