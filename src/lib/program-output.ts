import { spawn } from "node:child_process";
import { pipeline } from "node:stream/promises";
import { codeOf, Failure } from "./failure.ts";

export type OutputOptions = {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** If it fails, the program is killed before it sees an end, so it never takes a part for the whole. */
  input?: AsyncIterable<Buffer>;
  /** Exit codes besides 0 that are no failure. */
  allow?: number[];
};

/** Runs a program with no shell, and yields its standard output as it comes. Throws at the end if it failed. */
export async function* programOutput(command: string, args: string[], options: OutputOptions = {}) {
  const child = spawn(command, args, { cwd: options.cwd, env: options.env });
  let stderr = "";
  let inputError: unknown;
  child.stderr.on("data", (chunk) => {
    stderr = `${stderr}${chunk}`.slice(-8000);
  });
  const ended = new Promise<number | string | Error>((resolve) => {
    child.on("error", resolve).on("close", (code, signal) => resolve(code ?? signal ?? "a signal"));
  });
  async function* input() {
    try {
      yield* options.input ?? [];
    } catch (error) {
      // A program that stops reading is judged by its exit code.
      if (["EPIPE", "ERR_STREAM_PREMATURE_CLOSE"].includes(codeOf(error) ?? "")) return;
      inputError = error;
      child.kill("SIGKILL");
    }
  }
  pipeline(input(), child.stdin).catch(() => {});
  try {
    yield* child.stdout as AsyncIterable<Buffer>;
    const end = await ended;
    if (inputError) throw inputError;
    if (end instanceof Error) throw codeOf(end) === "ENOENT" ? new Failure(`${command} is not installed.`) : end;
    if (end !== 0 && !options.allow?.some((code) => code === end)) {
      throw new Failure(`${command} failed (${typeof end === "number" ? `exit ${end}` : end}).`, { output: stderr });
    }
  } finally {
    child.kill("SIGKILL");
  }
}
