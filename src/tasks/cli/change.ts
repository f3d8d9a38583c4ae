// The commands that change a task's state or its place.

import type { Command } from "commander";
import { openRunningBox } from "../../box/cli/open-box.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson } from "../../cli/output.ts";
import { usageFailure } from "../../lib/failure.ts";
import { plainLine } from "../../lib/plain-text.ts";
import type { ChangeRequest } from "../protocol.ts";
import { isActive } from "../task.ts";
import type { TaskRow } from "../task-list.ts";
import { askQueue } from "./ask-queue.ts";
import { addLimitChangeFlags, type LimitFlags, limitChanges, taskId, taskIds } from "./flags.ts";
import { prepareChange } from "./prepare-agents.ts";

type MoveOptions = BoxOptions & { first?: boolean; last?: boolean; before?: string; after?: string };

export function whatHappened(request: ChangeRequest, { id, state }: TaskRow): string {
  switch (request.type) {
    case "cancel":
      return `Cancelled ${id}`;
    case "accept":
      return `Accepted ${id}`;
    case "reject":
      return `Rejected ${id}`;
    case "edit":
      return `Changed ${id}`;
    case "retry":
      return `${state === "scheduled" ? "Scheduled" : "Queued"} ${id} again`;
    case "answer":
      return `Queued ${id} again, with your answer`;
    case "revise":
      return isActive(state) ? `Sent your comment to ${id}` : `Queued ${id} with your comment`;
    case "move": {
      const { place } = request;
      if (typeof place === "string") return `Put ${id} ${place}`;
      return "before" in place ? `Put ${id} before ${place.before}` : `Put ${id} after ${place.after}`;
    }
  }
}

export async function requestChange(request: ChangeRequest, options: BoxOptions): Promise<void> {
  const opened = await openRunningBox(options, ["warden"]);
  await askQueue(opened, await prepareChange(opened, request), request, ({ tasks, warnings }) => {
    if (options.json)
      return sayJson({ ...("ids" in request ? { ids: tasks.map(({ id }) => id), tasks } : tasks[0]), warnings });
    for (const row of tasks) say(plainLine(`${whatHappened(request, row)}: ${row.title}`));
  });
}

function move(id: string, options: MoveOptions): Promise<void> {
  const { first, last, before, after } = options;
  const places = [first && ("first" as const), last && ("last" as const), before && { before }, after && { after }];
  const [place, another] = places.filter((each) => each !== undefined);
  if (!place || another) throw usageFailure("Give exactly one of --first, --last, --before ID and --after ID.");
  return requestChange({ type: "move", id, place }, options);
}

export function defineChanges(task: Command): void {
  const forOne = (name: string, summary: string) =>
    task.command(name).description(summary).argument("<id>", "the task, such as t3 or 3", taskId);
  const forSeveral = (name: string, summary: string) =>
    task.command(name).description(summary).argument("<ids...>", "the tasks, such as t3 or 3", taskIds);
  const comment = (type: "revise" | "answer") => (id: string, text: string, options: BoxOptions & LimitFlags) =>
    requestChange({ type, id, text, limits: limitChanges(options) }, options);

  forOne("move", "change a task's place in the queue")
    .option("--first", "put it first")
    .option("--last", "put it last")
    .option("--before <id>", "put it just before that task", taskId)
    .option("--after <id>", "put it just after that task, without making it wait for it", taskId)
    .action(move);
  forSeveral("cancel", "end unfinished or failed tasks, and keep their branches").action(
    (ids: string[], options: BoxOptions) => requestChange({ type: "cancel", ids }, options),
  );
  addLimitChangeFlags(
    forSeveral("retry", "queue failed, cancelled or rejected tasks again, from their branches"),
  ).action((ids: string[], options: BoxOptions & LimitFlags) =>
    requestChange({ type: "retry", ids, limits: limitChanges(options) }, options),
  );
  forSeveral("accept", "accept tasks that are in review; this merges nothing").action(
    (ids: string[], options: BoxOptions) => requestChange({ type: "accept", ids }, options),
  );
  forOne("reject", "reject a task that is in review, and keep its branch")
    .argument("[reason]", "why, for the record")
    .action((id: string, reason: string | undefined, options: BoxOptions) =>
      requestChange({ type: "reject", id, reason }, options),
    );
  addLimitChangeFlags(forOne("revise", "send a task back from review with a comment, or comment on one under way"))
    .argument("<comment>", "what the agent is to change")
    .action(comment("revise"));
  addLimitChangeFlags(forOne("answer", "answer the question that a task is waiting on"))
    .argument("<text>", "the answer")
    .action(comment("answer"));
}
