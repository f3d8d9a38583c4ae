import { spawn } from "node:child_process";
import { join } from "node:path";
import { systemFolder } from "../engines/machine.ts";
import { CHECKOUT } from "../layout.ts";
import { labEnvironment } from "../settings.ts";
import { lab } from "./lab.ts";

/** `code` is null if a signal ended the program. */
export type Result = { code: number | null; stdout: string; stderr: string };
export type RunOptions = { input?: string | Buffer; cwd?: string; env?: Record<string, string>; timeoutMs?: number };

export const CLI = join(CHECKOUT, "walledbox");

/** How many times longer to wait, since the virtual machine's processor is emulated. */
export const SLOWDOWN = lab.machine.engine === "vm" ? 10 : 1;

/** Starts a program with the lab's variables. `output` grows while it runs. */
export function begin(program: string, args: string[], options: RunOptions = {}) {
  const child = spawn(program, args, {
    cwd: options.cwd ?? lab.scratch,
    env: labEnvironment({ ...lab.variables, ...options.env }),
    timeout: (options.timeoutMs ?? 590_000) * SLOWDOWN,
    killSignal: "SIGKILL",
  });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  child.stdin.on("error", () => {}).end(options.input);
  const result = new Promise<Result>((resolve, reject) => {
    child.on("error", reject).on("close", (code) => resolve({ code, ...output }));
  });
  return { child, output, result };
}

export function run(program: string, args: string[], options?: RunOptions): Promise<Result> {
  return begin(program, args, options).result;
}

export function walledbox(args: string[], options?: RunOptions): Promise<Result> {
  return run(CLI, args, options);
}

/** The client of the engine's own release. The one on PATH may be too old for it. */
export const DOCKER = join(systemFolder(lab.machine.engine), "usr", "bin", "docker");

export function docker(args: string[], options?: RunOptions): Promise<Result> {
  return run(DOCKER, args, options);
}

/** The trimmed standard output of a program that must succeed. Otherwise throws, with all that it said. */
export async function succeeds(running: Promise<Result>): Promise<string> {
  const { code, stdout, stderr } = await running;
  if (code !== 0) throw new Error(`Ended with ${code ?? "a signal"}:\n${stdout}${stderr}`);
  return stdout.trim();
}

/** `scripts/lab restart-engine` or `restart-hosts`. */
export async function restart(part: "engine" | "hosts"): Promise<void> {
  await succeeds(run(join(CHECKOUT, "scripts", "lab"), [`restart-${part}`]));
}
