import { execFileSync } from "node:child_process";
import { Failure } from "../src/lib/failure.ts";

/** The system's own folders, so that no wrapper earlier on PATH stands in for a program. */
export const SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin";

/** Runs one of the system's programs with none of the caller's variables, and returns what it printed. */
export function system(program: string, args: string[], options: { cwd?: string; env?: object } = {}): string {
  const env = { PATH: SYSTEM_PATH, ...options.env };
  try {
    return execFileSync(program, args, { cwd: options.cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
  } catch (error) {
    const output = error instanceof Error && "stderr" in error && error.stderr ? String(error.stderr) : String(error);
    throw new Failure(`\`${program} ${args.join(" ")}\` failed: ${output.trim()}`);
  }
}

/** Never follows a mount into another file system. */
export function remove(...paths: string[]): void {
  system("rm", ["-rf", "--one-file-system", ...paths]);
}
