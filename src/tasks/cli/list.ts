import { type Command, InvalidArgumentError } from "commander";
import { commandFor, openBox } from "../../box/cli/open-box.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson, sayTable } from "../../cli/output.ts";
import { counted, shortened } from "../../lib/plain-text.ts";
import { dollars } from "../../providers/dollars.ts";
import { describeState } from "../describe.ts";
import { isFinished, TASK_STATES, type TaskState } from "../task.ts";
import type { TaskRow } from "../task-list.ts";
import { describeHold, holdReason } from "./hold.ts";
import { readTaskList } from "./read-tasks.ts";

type Options = BoxOptions & { all?: boolean; state?: TaskState[] };

const RECENT_MS = 24 * 3_600_000;

function states(text: string, earlier: TaskState[] = []): TaskState[] {
  const named = text.split(",").map((word) => {
    const state = TASK_STATES.find((each) => each === word.trim());
    if (state) return state;
    throw new InvalidArgumentError(`It must be among ${TASK_STATES.join(", ")}.`);
  });
  return [...earlier, ...named];
}

function isShown({ state, since }: TaskRow, options: Options): boolean {
  if (options.state) return options.state.includes(state);
  return options.all || !isFinished(state) || Date.now() - Date.parse(since) < RECENT_MS;
}

async function list(options: Options): Promise<void> {
  const { engine, box } = await openBox(options);
  const stored = await readTaskList(engine, box.name);
  const tasks = stored.tasks.filter((row) => isShown(row, options));
  if (options.json) return sayJson({ tasks, heldBecause: holdReason(box, stored) ?? null });
  if (stored.tasks.length === 0)
    return say(`There are no tasks. Add one with ${commandFor(box.name, 'task add "..."')}.`);

  if (tasks.length > 0) {
    const ifAgents = (cell: string) => (tasks.some(({ agent }) => agent) ? [cell] : []);
    sayTable([
      ["ID", "STATE", ...ifAgents("AGENT"), "SESSIONS", "COST", "TITLE"],
      ...tasks.map((row) => [
        row.id,
        describeState(row),
        ...ifAgents(row.agent ?? ""),
        row.sessionCount > 0 ? String(row.sessionCount) : "",
        row.sessionCount > 0 ? dollars(row.costUsd) : "",
        shortened(row.title, 60),
      ]),
    ]);
  } else if (options.state) say(`No task is in the state ${options.state.join(" or ")}.`);
  const hidden = stored.tasks.length - tasks.length;
  if (hidden > 0 && !options.state)
    say(`--all also lists the ${counted(hidden, "task")} that finished over a day ago.`);
  const hold = describeHold(box, stored);
  if (hold) say(hold);
}

export function defineList(task: Command): void {
  task
    .command("list")
    .description("list the unfinished tasks and those that finished in the last day, in the queue's order")
    .option("--all", "also list the tasks that finished earlier")
    .option("--state <states>", `list only the tasks in these states: ${TASK_STATES.join(", ")}`, states)
    .action(list);
}
