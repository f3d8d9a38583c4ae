import { expect, test, vi } from "vitest";
import { TASK_STATES } from "../../tasks/task.ts";
import { programWith } from "../main.ts";
import { resolveAction } from "./actions.ts";
import { actionsOnTask } from "./task-actions.ts";

vi.mock("./prompts.ts", () => ({ type: async () => "-an answer" }));

const program = await programWith((name) => ["task", "diff", "pull"].includes(name));

test.each(TASK_STATES)("each choice for a task that is %s is a command with the right arguments", async (state) => {
  for (const action of Object.values(actionsOnTask({ id: "t7", state }))) {
    const words = await resolveAction(action);
    const top = program.commands.find((each) => each.name() === words[0]);
    const command = top.commands.find((each) => each.name() === words[1]) ?? top;
    const ran = vi.fn();
    command.action(ran);
    await program.parseAsync(words, { from: "user" });
    expect([ran.mock.calls.length, command.args[0]], words.join(" ")).toEqual([1, "t7"]);
  }
});
