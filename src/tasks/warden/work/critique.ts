// Has a task's critic review its commit. Whatever goes wrong with the critic, the work still reaches the owner.
import { chooseAgent } from "../../../agents/choose.ts";
import { askCritic } from "../../../audit/warden/review-change.ts";
import { CommandFailure } from "../../../box/command-output.ts";
import type { CommandScope } from "../../../box/warden/box-command.ts";
import { explainError } from "../../../lib/failure.ts";
import { shortened } from "../../../lib/plain-text.ts";
import { maskSecrets } from "../../../secrets/summary.ts";
import { gateStatus } from "../../../warden/gate-client.ts";
import { chooseCritic, formatEntry, writeCriticPrompt } from "../../critic.ts";
import { type Critique, isBudgetSpent, type Task } from "../../task.ts";
import type { Queue } from "../queue.ts";
import { findUnusable } from "../runner/unusable.ts";

type Change = { task: Task; commit: string; check: string | undefined };

/** Undefined for a task with no critic. */
export async function critique(scope: CommandScope, queue: Queue, change: Change): Promise<Critique | undefined> {
  const { task, commit, check } = change;
  const installed = await scope.warden.installed();
  const request = chooseCritic(task, installed.tasks);
  if (!request) return undefined;
  const said = (by: string, verdict: Critique["verdict"], text: string) => ({
    by,
    verdict,
    text: shortened(maskSecrets(text), 4000),
  });
  const unusable = findUnusable(installed, (await gateStatus())?.logins, request);
  if (unusable) return said(formatEntry(request), "unavailable", unusable);
  const by = formatEntry(chooseAgent(installed, request));
  if (isBudgetSpent(queue.get(task.id))) return said(by, "unavailable", "The task's budget is spent.");
  try {
    const prompt = writeCriticPrompt(task, check);
    const order = { task, commit, request, prompt, title: `Review of ${task.title}`, kind: "task" } as const;
    const { approve, reason } = await askCritic(scope, queue, order);
    return said(by, approve ? "approved" : "objected", reason);
  } catch (error) {
    if (error instanceof CommandFailure) return said(by, "unavailable", explainError(error));
    throw error;
  }
}
