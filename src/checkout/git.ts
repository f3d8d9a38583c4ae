// Git on the owner's machine. Its output is read as latin1 wherever it holds names, which keeps any bytes as they are.
import { realpathSync } from "node:fs";
import { runProgram } from "../lib/program.ts";

type Options = { input?: Buffer | string; env?: NodeJS.ProcessEnv; signal?: AbortSignal };

/** Variables such as GIT_DIR, set by a hook that runs walledbox, would point git at another repository. */
function ownerEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(
    ([name]) => !name.startsWith("GIT_") || /^GIT_(CONFIG|SSH)/.test(name),
  );
  // Without optional locks, git does not refresh the owner's index.
  return { ...Object.fromEntries(kept), GIT_OPTIONAL_LOCKS: "0" };
}

/** Runs git with the owner's settings, and without their hooks. */
export function git(folder: string, args: string[], { input, env, signal }: Options = {}): Promise<Buffer> {
  const quiet = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"];
  return runProgram("git", ["-C", folder, ...quiet, ...args], {
    env: { ...ownerEnvironment(), ...env },
    input,
    signal,
  });
}

/** For a command that runs no hook, so that git answers with exactly the owner's settings. */
export async function gitOutput(folder: string, ...args: string[]): Promise<string> {
  return (await runProgram("git", ["-C", folder, ...args], { env: ownerEnvironment() })).toString().replace(/\n$/, "");
}

/** For a question that git may decline, such as the branch of a detached head. */
export function tryGitOutput(folder: string, ...args: string[]): Promise<string | undefined> {
  return gitOutput(folder, ...args).catch(() => undefined);
}

/** The top of the checkout that holds `folder`. Throws with git's own words if there is none. */
export async function findCheckoutRoot(folder: string): Promise<string> {
  return realpathSync(await gitOutput(folder, "rev-parse", "--show-toplevel"));
}

/** The records of an output made with `-z`. */
export function splitRecords(output: Buffer): string[] {
  return output.toString("latin1").split("\0").slice(0, -1);
}

export function joinRecords(records: string[], end = "\0"): Buffer {
  return Buffer.from(records.map((record) => `${record}${end}`).join(""), "latin1");
}

/** The path of a file whose name came from git. */
export function pathIn(folder: string, name: string): Buffer {
  return Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(name, "latin1")]);
}
