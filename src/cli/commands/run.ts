import type { Command } from "commander";
import { describeEntry } from "../../journal/describe.ts";
import { isWorkspaceFilled } from "../../launch/repository-step.ts";
import { Failure, usageFailure } from "../../messages/failure.ts";
import type { Outcome } from "../../messages/journal-entry.ts";
import { MAX_TASK_BYTES } from "../../messages/warden-control.ts";
import { INTERRUPTED_EXIT_CODE } from "../interruption.ts";
import { commandFor, openRunningBox } from "../open-box.ts";
import type { BoxOptions } from "../options.ts";
import { note, say, sayJson } from "../output.ts";
import { runOnce } from "../run-once.ts";

const NEXT: Partial<Record<Outcome, string>> = {
  "needs-login": "Run `walledbox login model`.",
  "out-of-money": "Wait until 00:00 UTC, or raise the daily cap in walls.toml and run `walledbox install`.",
  limit: "Run it again when the subscription's limit resets.",
  "back-off": "The model's service is busy or out of reach. Run it again in a while.",
};

async function run(task: string, options: BoxOptions & { once?: boolean }): Promise<void> {
  if (!options.once) throw usageFailure("`run` needs --once, which runs one session and waits for it.");
  if (task.trim() === "") throw usageFailure("The task is empty.");
  if (Buffer.byteLength(task) > MAX_TASK_BYTES) {
    throw usageFailure(
      `The task is longer than ${MAX_TASK_BYTES / 1024} KiB.`,
      "Put it in a file of the repository, and name that file.",
    );
  }
  const { engine, box } = await openRunningBox(options, ["warden"]);
  if (!(await isWorkspaceFilled(engine, box.name))) {
    throw new Failure("The box's repository has not arrived.", { next: `Run ${commandFor(box.name, "start")}.` });
  }

  const end = await runOnce(engine, box.name, task, (entry) => (options.json ? note : say)(describeEntry(entry)));
  const { session, outcome, summary, commits, costUsd = null } = end;
  if (options.json) sayJson({ session, outcome, summary, commits, costUsd });
  if (outcome === "success") return;
  if (outcome !== "interrupted") note(`Next: ${NEXT[outcome] ?? `See ${commandFor(box.name, "logs")}.`}`);
  process.exitCode = outcome === "interrupted" ? INTERRUPTED_EXIT_CODE : 1;
}

export function define(command: Command): void {
  command
    .argument("<task>", "what the agent is to do")
    .option("--once", "run one session, and wait for it")
    .option("--json", "print the result as JSON, and the transcript on standard error")
    .action(run);
}
