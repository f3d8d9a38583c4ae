import { spawn } from "node:child_process";
import { codeOf, Failure } from "./failure.ts";

type Options = {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  signal?: AbortSignal;
  /** Receives standard output and standard error as they come. */
  onOutput?: (text: string) => void;
  /** The next step to suggest if the program fails. */
  next?: string;
};

/** Runs a program on the owner's machine, with no shell, and gives its standard output. Throws if it fails. */
export function runProgram(command: string, args: string[], options: Options = {}): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { cwd: options.cwd, env: options.env, signal: options.signal });
    const stdout: Buffer[] = [];
    let stderr = "";
    child.stdout.on("data", (chunk: Buffer) => {
      stdout.push(chunk);
      options.onOutput?.(chunk.toString());
    });
    child.stderr.on("data", (chunk: Buffer) => {
      stderr = `${stderr}${chunk}`.slice(-4000);
      options.onOutput?.(chunk.toString());
    });
    // A program that ends without reading its input is judged by its exit code.
    child.stdin.on("error", () => {}).end(options.input);
    child.on("error", (error) => {
      const isMissing = codeOf(error) === "ENOENT";
      reject(
        isMissing
          ? new Failure(`${command} is not installed.`, { next: `Install ${command}, then try again.` })
          : error,
      );
    });
    child.on("close", (code, signal) => {
      if (code === 0) resolve(Buffer.concat(stdout));
      else
        reject(new Failure(`${command} failed (${signal ?? `exit ${code}`}).`, { output: stderr, next: options.next }));
    });
  });
}
