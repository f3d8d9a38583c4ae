// A wave that an older warden began worked in folders of its own, and stored each step of each try.
import * as z from "zod";
import { CommandFailure } from "../box/command-output.ts";
import type { Task } from "../tasks/task.ts";
import type { RunContext, WaveContext } from "./environment.ts";
import { issueBranchName } from "./fix.ts";

const developerSchema = z.object({ value: z.object({ summary: z.string() }) });

/** If a developer has finished a try, the task begins by checking that try. */
export function findLastTry(context: Pick<RunContext, "stored">, issue: number, tries: number): Partial<Task> {
  for (let last = tries; last >= 1; last--) {
    const work = developerSchema.safeParse(context.stored(`${issue} try ${last} developer`));
    if (work.success) return { claim: work.data.value.summary, failedChecks: last - 1 };
  }
  return {};
}

/** Puts what is in the old worktree of each of these issues on its branch, and frees that for the issue's task. */
export async function closeOldWorktrees(context: WaveContext, issues: number[]): Promise<void> {
  const folder = `/var/lib/walledbox/runs/${context.id}`;
  if ((await context.exec(["test", "-d", folder])).code !== 0) return;
  for (const issue of issues) {
    const branch = issueBranchName(context.id, issue);
    // The task then fails, since its branch is in use, and the wave goes on with the others.
    await context
      .closeWorktree({ folder: `${folder}/${issue}`, branch, message: `Resolve issue ${issue}` })
      .catch((error) => {
        if (!(error instanceof CommandFailure)) throw error;
      });
  }
  await context.exec(["rmdir", folder]);
}
