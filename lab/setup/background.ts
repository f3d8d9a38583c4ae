// Processes that outlive the command that started them. Each is known by a file with its id and start time.
import { spawn } from "node:child_process";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../src/lib/failure.ts";
import { orElse } from "../../src/lib/or-else.ts";
import { SYSTEM_PATH } from "../programs.ts";
import { waitFor } from "../support/wait.ts";

/** Undefined once it has ended. Its start time tells it from a later process with the same id. */
export function readProcess(pid: number) {
  const stat = orElse(() => readFileSync(`/proc/${pid}/stat`, "utf8"), undefined);
  const fields = stat?.split(") ").at(-1)?.split(" ");
  return fields && fields[0] !== "Z" ? { parent: Number(fields[1]), startTime: fields[19] } : undefined;
}

type Start = { isReady(): unknown; env?: NodeJS.ProcessEnv; timeoutMs?: number };

/** The process called `name`, whose id and log are kept in `folder`. */
export function backgroundProcess(folder: string, name: string) {
  const [pidFile, log] = [join(folder, `${name}.pid`), join(folder, `${name}.log`)];

  function pid(): number | undefined {
    if (!existsSync(pidFile)) return undefined;
    const [id, startTime] = readFileSync(pidFile, "utf8").split(" ");
    return startTime && readProcess(Number(id))?.startTime === startTime ? Number(id) : undefined;
  }

  /** Starts it unless it runs, and waits until it is ready. */
  async function start([program = "", ...args]: string[], { isReady, env, timeoutMs = 60_000 }: Start): Promise<void> {
    if (pid() === undefined) {
      mkdirSync(folder, { recursive: true });
      const output = openSync(log, "w");
      const child = spawn(program, args, {
        cwd: "/",
        env: { PATH: SYSTEM_PATH, ...env },
        detached: true,
        stdio: ["ignore", output, output],
      });
      closeSync(output);
      child.unref();
      writeFileSync(pidFile, `${child.pid} ${readProcess(child.pid ?? 0)?.startTime ?? ""}`);
    }
    await waitFor(`the lab's ${name} process`, () => pid() === undefined || isReady(), timeoutMs);
    if (pid() !== undefined) return;
    throw new Failure(`The lab's ${name} process ended as it started.`, {
      output: readFileSync(log, "utf8").slice(-4000),
    });
  }

  async function stop(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    const running = pid();
    if (running) process.kill(running, signal);
    await waitFor(`the lab's ${name} process to end`, () => pid() === undefined, 60_000);
    rmSync(pidFile, { force: true });
  }

  return { pid, start, stop, log };
}
