import { describeAgent, describeState } from "../tasks/describe.ts";
import type { Task, TaskState } from "../tasks/task.ts";
import type { TaskRow } from "../tasks/task-list.ts";
import { forBox } from "./prose.ts";
import type { TaskCard } from "./views.ts";

/** Only what to offer. The warden decides what is allowed. */
const OFFERED: Record<TaskState, TaskCard["can"]> = {
  queued: ["move", "edit", "revise", "cancel"],
  running: ["edit", "revise", "cancel"],
  verifying: ["edit", "revise", "cancel"],
  waiting: ["answer", "edit", "cancel"],
  review: ["accept", "revise", "reject", "edit", "cancel"],
  accepted: [],
  rejected: ["retry", "edit"],
  cancelled: ["retry", "edit"],
  failed: ["retry", "edit", "cancel"],
  scheduled: ["edit", "cancel"],
};

export const toCard = (row: TaskRow): TaskCard => ({
  ...row,
  stateText: describeState(row),
  agentText: describeAgent(row),
  can: OFFERED[row.state],
});

/** Why a task ended, or was not delivered, often comes with a command. */
export function withAdviceFor(box: string, task: Task): Task {
  const { ending, undelivered } = task;
  return {
    ...task,
    ending: ending?.text && ending.reason !== "owner" ? { ...ending, text: forBox(box, ending.text) } : ending,
    undelivered: undelivered && forBox(box, undelivered),
  };
}
