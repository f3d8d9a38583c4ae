// The critic, who reviews the change of a task once its check has passed.
import * as z from "zod";
import { CommandFailure } from "../../box/command-output.ts";
import { type CommandScope, runInBox } from "../../box/warden/box-command.ts";
import { isBudgetSpent, type Task, withSession } from "../../tasks/task.ts";
import type { Queue } from "../../tasks/warden/queue.ts";
import { askUntilUsable } from "../ask.ts";
import { type Assignment, guestCopy, type RunCommands, removeGuestCopies } from "../environment.ts";
import { criticPrompt } from "../fix.ts";
import { runAssignment, type SessionServices, WAITING_ALERT } from "./run-session.ts";

const reviewSchema = z.object({ approve: z.boolean(), reason: z.string().min(1).max(3000) });

type Change = {
  task: Task;
  source: Extract<Task["source"], { type: "wave" }>;
  commit: string;
  check: string | undefined;
};

/** Keeps the critic's sessions on the task's record, so that they are part of its cost. */
function criticRecords(queue: Queue, task: string): SessionServices["records"] {
  let notBeforeMs = 0;
  return {
    open(id) {
      queue.change(task, (old, now) => ({
        ...old,
        sessions: [...old.sessions, { id, startedAt: now.toISOString(), costUsd: 0, isCritic: true }],
      }));
    },
    close(id, { outcome, costUsd }) {
      const ended = { endedAt: new Date().toISOString(), outcome, commits: 0 };
      queue.change(task, (old) => withSession(old, id, costUsd === undefined ? ended : { ...ended, costUsd }));
    },
    isBudgetSpent: (id, costUsd) => isBudgetSpent(withSession(queue.get(task), id, { costUsd })),
    notBeforeMs: () => notBeforeMs,
    holdUntil(timeMs) {
      notBeforeMs = timeMs;
    },
  };
}

type Order = Pick<Assignment, "title" | "prompt" | "request"> & { task: Task; commit: string; kind: "wave" | "task" };

/** It throws a `CommandFailure` if the critic gives no usable answer. Only a wave's waits out an outage of the model. */
export async function askCritic(scope: CommandScope, queue: Queue, { task, commit, kind, ...work }: Order) {
  const { warden, signal } = scope;
  const installed = await warden.installed();
  const services = { warden, kind, installed, signal, records: criticRecords(queue, task.id), reviews: task.id };
  const commandsUntil = (signal: AbortSignal): RunCommands => ({
    id: task.id,
    exec: (command, options) => runInBox({ ...scope, signal }, command, options),
  });
  try {
    const review = await askUntilUsable(
      (assignment) => runAssignment(services, assignment),
      reviewSchema,
      async () => ({
        ...work,
        folder: await guestCopy(commandsUntil(signal), "review", commit),
        asGuest: true,
        onOutput() {},
      }),
    );
    if (!review.value) throw new CommandFailure(`The critic: ${review.problem}`);
    return review.value;
  } finally {
    if (kind === "wave") warden.alerts.clear(WAITING_ALERT);
    await removeGuestCopies(commandsUntil(new AbortController().signal)).catch(() => {});
  }
}

export function reviewChange(scope: CommandScope, queue: Queue, { task, source, commit, check }: Change) {
  return askCritic(scope, queue, {
    ...{ task, commit, kind: "wave" },
    title: `Review for issue ${source.number}, try ${task.failedChecks + 1}`,
    request: { ...source.critic, model: source.criticModel },
    prompt: criticPrompt(task, source.number, check),
  });
}
