// Whatever walks objects or reads the index runs in the copy, which borrows the owner's objects meanwhile. In the
// owner's repository the same commands would fetch what a partial clone lacks, and write it there.
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { type OutputOptions, programOutput, runProgram } from "../lib/program.ts";
import { type Config, readConfig } from "./config.ts";
import { gitOutput, joinRecords } from "./git.ts";

/** One repository of the owner's. */
export type Original = {
  checkout: string;
  /** Holds the index, and the state of a merge or rebase. */
  gitFolder: string;
  /** Holds what a linked worktree shares with the others. */
  commonFolder: string;
  config: Config;
};

export async function readOriginal(checkout: string): Promise<Original> {
  const [gitFolder, common, config] = await Promise.all([
    gitOutput(checkout, "rev-parse", "--absolute-git-dir"),
    gitOutput(checkout, "rev-parse", "--git-common-dir"),
    readConfig(checkout),
  ]);
  return { checkout, gitFolder, commonFolder: resolve(checkout, common), config };
}

/** None of the owner's settings, so that the copy has a format that the box's git can read. */
const environment = () => ({
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_DEFAULT_REF_FORMAT: "files",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_COMMITTER_NAME: "walledbox",
  GIT_COMMITTER_EMAIL: "copy@walledbox.invalid",
});

/** The new repository in `folder`. With `lenders`, it also sees the objects in those folders. */
export function openCopy(folder: string, signal?: AbortSignal, lenders: string[] = []) {
  const gitFolder = join(folder, ".git");
  const alternates = lenders.map((path) => `"${path.replace(/["\\]/g, "\\$&")}"`).join(":");
  const env = { ...environment(), GIT_DIR: gitFolder, GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates };
  const run = (args: string[], input?: Buffer, more?: NodeJS.ProcessEnv) =>
    runProgram("git", ["-c", "core.logAllRefUpdates=false", ...args], {
      cwd: more?.GIT_WORK_TREE ?? folder,
      env: { ...env, ...more },
      input,
      signal,
    });
  return {
    folder,
    gitFolder,
    git: run,
    stream: (args: string[], input: OutputOptions["input"]) =>
      programOutput("git", args, { cwd: folder, env, input, signal }),
    /** The full ids of those of `names` that are objects here. */
    async findObjects(names: string[]): Promise<string[]> {
      const found = await run(["cat-file", "--batch-check=%(objectname)"], joinRecords(names, "\n"));
      return found.toString().match(/^[0-9a-f]+$/gm) ?? [];
    },
  };
}

export type Copy = ReturnType<typeof openCopy>;

export async function initCopy({ checkout }: Original, folder: string): Promise<void> {
  mkdirSync(join(folder, ".git", "info"), { recursive: true });
  const format = await gitOutput(checkout, "rev-parse", "--show-object-format");
  await runProgram("git", ["init", "--quiet", "--template=", `--object-format=${format}`, folder], {
    env: environment(),
  });
}
