import { shortened } from "../../lib/plain-text.ts";
import { describeState } from "../../tasks/describe.ts";
import { isFinished } from "../../tasks/task.ts";
import type { TaskList, TaskRow } from "../../tasks/task-list.ts";
import { type Actions, pick, withAnswer } from "./actions.ts";
import { type } from "./prompts.ts";

/** What can be done with a task in its present state, the likeliest first. */
export function actionsOnTask({ id, state }: Pick<TaskRow, "id" | "state">): Actions {
  const task = (verb: string) => ["task", verb, id];
  const answering = (question: string, verb: string) => withAnswer(question, ...task(verb));
  const [change, fetch] = [{ "See its change": ["diff", id] }, { "Fetch its branch": ["pull", id] }];
  const [show, cancel] = [{ "Show it in full": task("show") }, { "Cancel it": task("cancel") }];
  if (state === "review") {
    const sendBack = answering("What should change?", "revise");
    return {
      ...change,
      "Accept it": task("accept"),
      "Send it back": sendBack,
      "Reject it": task("reject"),
      ...fetch,
      ...show,
    };
  }
  if (state === "waiting")
    return { ...show, "Answer its question": answering("What is your answer?", "answer"), ...cancel };
  if (state === "accepted") return { ...fetch, ...change, ...show };
  return isFinished(state) ? { ...show, "Try it again": task("retry") } : { ...show, ...cancel };
}

function listed(tasks: TaskRow[]): Actions {
  const entries = tasks.map((row) => {
    const label = shortened(`${row.id} ${describeState(row)}: ${row.title}`, 74);
    return [label, () => pick(label, actionsOnTask(row))];
  });
  return Object.fromEntries(entries);
}

export function taskActions(read: () => Promise<TaskList>): Actions {
  return {
    "See what waits for me": ["report"],
    "Add a task": withAnswer("What is the task?", "task", "add"),
    "Add a checklist": async () => ["task", "add", `--each=${await type("Which Markdown file?")}`],
    async Review() {
      const tasks = (await read()).tasks.filter(({ state }) => state === "review" || state === "waiting");
      const question = tasks.length > 0 ? "Which task?" : "No task waits for you.";
      return pick(question, { ...listed(tasks), "Open the dashboard in a browser": ["dashboard"] });
    },
    async "All tasks"() {
      const { tasks } = await read();
      return pick(tasks.length > 0 ? "Which task?" : "There are no tasks.", listed(tasks));
    },
  };
}
