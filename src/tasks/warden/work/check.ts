import { posix } from "node:path";
import { bash } from "../../../box/command-output.ts";
import { PATHS } from "../../../box/paths.ts";
import type { CommandScope } from "../../../box/warden/box-command.ts";
import type { Project } from "../../../config/project-settings.ts";
import { shortened } from "../../../lib/plain-text.ts";
import { pytestAfter } from "../../../setup/guess.ts";
import type { Task } from "../../task.ts";
import { findStart, runForOutput } from "./git.ts";
import guessTests from "./guess-tests.sh?raw";

export type Check = { command: string; commandFrom: "task" | "box" | "guess" };

/** Where in the repository the check runs: where sessions start, but for a wave always at the top. */
export function checkSubfolder({ source }: Task, project: Project): string {
  return source.type === "wave" ? "" : posix.join("/", project.folder ?? "", ".").slice(1);
}

/** A command to run in `subfolder`, or "" if the commit has no usual one there or at its top. */
export async function guessCheck(scope: CommandScope, commit: string, subfolder = ""): Promise<string> {
  const { on_create } = (await scope.warden.installed()).project;
  const install = on_create.length === 0 ? "install" : "";
  const guess = async (folder: string) => {
    const command = bash(guessTests, PATHS.workspace, commit, folder, install, pytestAfter(on_create, folder));
    return shortened(await runForOutput(scope, "look for tests", command), 200);
  };
  const near = await guess(subfolder);
  const atTop = !near && subfolder && (await guess(""));
  return atTop ? `cd ${posix.relative(`/${subfolder}`, "/")} && ${atTop}` : near;
}

/** The guess is made from the commit that the task starts from, which its agent cannot change. */
export async function findCheck(scope: CommandScope, task: Task): Promise<Check | undefined> {
  const { tasks, project } = await scope.warden.installed();
  const unlessEmpty = (command: string, commandFrom: Check["commandFrom"]) =>
    command.trim() ? { command, commandFrom } : undefined;
  if (task.check !== undefined) return unlessEmpty(task.check, "task");
  if (tasks.check !== undefined) return unlessEmpty(tasks.check, "box");
  const commit = task.baseCommit ?? (await findStart(scope, task.base ?? "HEAD"));
  return unlessEmpty(await guessCheck(scope, commit, checkSubfolder(task, project)), "guess");
}
