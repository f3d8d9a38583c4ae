import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { errorCode, Failure } from "./failure.ts";

export type OutputOptions = {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** If a stream fails, the program is killed before it sees an end, so it never takes a part for the whole. */
  input?: string | Buffer | AsyncIterable<Buffer>;
  /** Exit codes besides 0 that are no failure. */
  allow?: number[];
  signal?: AbortSignal;
  /** Receives standard output and standard error as they come. */
  onOutput?: (text: string) => void;
  /** Receives standard error alone. */
  onErrorOutput?: (text: string) => void;
  /** The next step to suggest if the program fails. */
  next?: string;
};

/** Runs a program with no shell, and yields its standard output as it comes. Throws at the end if it failed. */
export async function* programOutput(command: string, args: string[], options: OutputOptions = {}) {
  const { cwd, env, input = "", allow = [], signal, onOutput, next } = options;
  // Loaded late, so that a command that runs no program does not wait for it.
  const { execa } = await import("execa");
  signal?.throwIfAborted();
  const settings = { cwd, env, cancelSignal: signal, extendEnv: !env };
  const child = execa(command, args, { ...settings, buffer: false, reject: false, cleanup: false });
  let stderr = "";
  let inputError: unknown;
  child.stderr.on("data", (chunk) => {
    stderr = `${stderr}${chunk}`.slice(-8000);
    onOutput?.(String(chunk));
    options.onErrorOutput?.(String(chunk));
  });
  async function* feed() {
    try {
      yield* typeof input === "string" || Buffer.isBuffer(input) ? [input] : input;
    } catch (error) {
      // A program that stops reading is judged by its exit code.
      if (["EPIPE", "ERR_STREAM_PREMATURE_CLOSE"].includes(errorCode(error) ?? "")) return;
      inputError = error;
      child.kill("SIGKILL");
    }
  }
  pipeline(feed(), child.stdin).catch(() => {});
  // The program's own children may hold its output open long after it has been ended.
  const abandon = () => child.stdout.destroy(signal?.reason);
  signal?.addEventListener("abort", abandon);
  try {
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      onOutput?.(String(chunk));
      yield chunk;
    }
    const end = await child;
    signal?.throwIfAborted();
    if (inputError) throw inputError;
    if (end.code === "ENOENT")
      throw new Failure(`${command} is not installed.`, { next: `Install ${command}, then try again.` });
    if (![0, ...allow].some((code) => code === end.exitCode))
      throw new Failure(`${command} failed (${end.signal ?? end.code ?? `exit ${end.exitCode}`}).`, {
        output: stderr,
        next,
      });
  } finally {
    signal?.removeEventListener("abort", abandon);
    child.stderr.destroy();
    child.kill("SIGKILL");
  }
}

/** Runs a program to its end, and gives its standard output. */
export function runProgram(command: string, args: string[], options?: OutputOptions): Promise<Buffer> {
  return buffer(programOutput(command, args, options));
}
