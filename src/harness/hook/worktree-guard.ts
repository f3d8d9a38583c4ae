// Keeps the session of a task to its own worktree, since other sessions work in the others at the same time.
import { PATHS } from "../../box/paths.ts";
import type { ShellLine } from "../shell/commands.ts";
import { MOVES_REFS } from "../shell/deliveries.ts";
import { parseGitCall } from "../shell/git-call.ts";
import { plainWrites } from "../shell/writes.ts";

const CHANGES_CHECKOUT = [...MOVES_REFS, "add", "rm", "mv", "restore", "clean", "apply", "stash"];

/** The checkout that a path is in: /workspace, or the worktree of a task. */
export const findCheckout = (path: string | undefined) =>
  new RegExp(`^(${PATHS.workspace}|${PATHS.tasks}/t\\d+)(/|$)`).exec(path ?? "")?.[1];

export function whyNotOwnPath(path: string | undefined, worktree: string): string | undefined {
  const checkout = findCheckout(path);
  if (checkout === undefined || checkout === worktree) return undefined;
  return `${checkout} belongs to other work, and a change there is no part of this task. Make it in ${worktree}.`;
}

export function whyNotOwnLine(line: ShellLine, worktree: string): string | undefined {
  const changes = line.commands
    .flatMap((command) => parseGitCall(command) ?? [])
    .filter(({ subcommand = "" }) => CHANGES_CHECKOUT.includes(subcommand))
    .filter(({ subcommand, args }) => subcommand !== "stash" || !["list", "show"].includes(args[0] ?? ""));
  const paths = [...plainWrites(line).map(({ path }) => path), ...changes.map(({ folder }) => folder)];
  const elsewhere = paths.map((path) => whyNotOwnPath(path, worktree)).find(Boolean);
  if (elsewhere || !changes.some(({ subcommand, folder }) => subcommand === "stash" && findCheckout(folder)))
    return elsewhere;
  return "All worktrees share one stash, so you could get another task's changes back. Use a temporary commit or a patch file.";
}
