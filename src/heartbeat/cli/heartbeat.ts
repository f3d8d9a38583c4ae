import { type Command, InvalidArgumentError } from "commander";
import { isMentionable } from "../workflow.ts";
import { installHeartbeat } from "./install.ts";
import { testAlert } from "./test-alert.ts";

function hours(text: string): number {
  if (/^\d{1,4}(\.\d{1,2})?$/.test(text) && Number(text) >= 1) return Number(text);
  throw new InvalidArgumentError("It must be a number of hours, from 1 to 9999.");
}

function account(text: string): string {
  const name = text.replace(/^@/, "");
  if (isMentionable(name)) return name;
  throw new InvalidArgumentError("It must be one user on GitHub.");
}

export function define(command: Command): void {
  command
    .command("install")
    .description("write a GitHub workflow that monitors this box, for you to commit")
    .option("--mention <user>", "the GitHub user to mention in alerts (default: the GitHub token's account)", account)
    .option(
      "--silent-hours <hours>",
      "alert after this long without a report from the box, or without a session",
      hours,
      2,
    )
    .option("--undelivered-hours <hours>", "alert after this long without a push or a pull request", hours, 12)
    .option("--print", "print the workflow instead of writing it")
    .option("-y, --yes", "replace a workflow file that differs")
    .action(installHeartbeat);
  command.command("test").description("send a test alert through the workflow and the webhook").action(testAlert);
}
