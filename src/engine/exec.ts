import { randomUUID } from "node:crypto";
import pRetry, { type RetryContext } from "p-retry";
import * as z from "zod";
import { formatEnvironment, nodeInBox } from "../box/container-spec.ts";
import { COMMAND_VARIABLE, PATHS } from "../box/paths.ts";
import { Failure } from "../lib/failure.ts";
import { waitUntil, withTimeout } from "../lib/wait.ts";
import type { Api } from "./api.ts";
import { collectOutput, feed, type Input } from "./streams.ts";

export type ExecSpec = { command: string[]; env?: Record<string, string>; cwd?: string; terminal?: boolean };

export type Exec = Awaited<ReturnType<typeof startExec>>;

const stateSchema = z.object({ Running: z.boolean(), ExitCode: z.number().nullable() });

const OUTWAIT_PAUSE_MS = 150_000;
const END_WITHIN_MS = 15_000;

/** A snapshot pauses the box for a moment, and the engine refuses commands meanwhile. */
function whenUnpaused<T>(begin: () => Promise<T>): Promise<T> {
  const shouldRetry = ({ error }: RetryContext) => error instanceof Failure && / is paused/.test(error.message);
  return pRetry(begin, { retries: Infinity, factor: 1, minTimeout: 200, maxRetryTime: OUTWAIT_PAUSE_MS, shouldRetry });
}

export async function startExec(api: Api, container: string, spec: ExecSpec) {
  const json = {
    Cmd: spec.command,
    Env: formatEnvironment(spec.env ?? {}),
    WorkingDir: spec.cwd ?? "/",
    // By number, which still works when the box's /etc is gone.
    User: "0:0",
    Tty: spec.terminal ?? false,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
  };
  const { Id, connection } = await whenUnpaused(async () => {
    const created = await api.call("POST", `/containers/${container}/exec`, { json });
    const { Id } = z.object({ Id: z.string() }).parse(created.body);
    return { Id, connection: await api.upgrade(`/exec/${Id}/start`, { json: { Tty: json.Tty } }) };
  });
  return {
    /** Input in; out comes a terminal's raw output, or else frames (see `readFrames`). */
    connection,
    async resize(columns: number, rows: number) {
      // The process may have ended in the meantime.
      await api.call("POST", `/exec/${Id}/resize`, { query: { w: columns, h: rows }, allow: [400, 404, 409, 500] });
    },
    /** Call once the output has ended. */
    async exitCode() {
      const readCode = async () => {
        const { status, body } = await api.call("GET", `/exec/${Id}/json`, { allow: [404] });
        if (status === 404) return "gone";
        const state = stateSchema.parse(body);
        return !state.Running && (state.ExitCode ?? false);
      };
      const code = await waitUntil(readCode, { withinMs: 10_000, everyMs: 15 });
      if (typeof code === "number") return code;
      throw new Failure("The connection to the command ended before its exit code was known.", {
        next: "See whether the box is running with `walledbox status`.",
      });
    },
  };
}

export type RunOptions = {
  input?: Input;
  /** Ends the command, and all that it started. */
  signal?: AbortSignal;
  /** With this, `signal` ends only the waiting. */
  outlivesAbort?: boolean;
  onOutput?: (text: string) => void;
};

/** The engine cannot end a command, so the box is asked to. This is no wall: it may not answer. */
async function endCommand(api: Api, container: string, mark: string): Promise<void> {
  const sweep = nodeInBox([`${PATHS.program}/end-command.js`, mark]);
  const sweeping = awaitExec(api, container, sweep, { signal: AbortSignal.timeout(END_WITHIN_MS) });
  await withTimeout(END_WITHIN_MS, sweeping).catch(() => {});
}

/** Runs a command in a container to its end. */
export async function runExec(api: Api, container: string, spec: ExecSpec, options: RunOptions = {}) {
  if (!options.signal || options.outlivesAbort) return awaitExec(api, container, spec, options);
  const mark = randomUUID();
  try {
    return await awaitExec(api, container, { ...spec, env: { ...spec.env, [COMMAND_VARIABLE]: mark } }, options);
  } catch (error) {
    if (options.signal.aborted) await endCommand(api, container, mark);
    throw error;
  }
}

async function awaitExec(api: Api, container: string, spec: ExecSpec, options: RunOptions) {
  const exec = await startExec(api, container, spec);
  const abort = () => exec.connection.destroy(new Failure(`\`${spec.command[0]}\` did not finish in the container.`));
  if (options.signal?.aborted) abort();
  options.signal?.addEventListener("abort", abort);
  try {
    feed(exec.connection, options.input);
    const output = await collectOutput(exec.connection, options.onOutput);
    return { ...output, exitCode: await exec.exitCode() };
  } finally {
    options.signal?.removeEventListener("abort", abort);
  }
}
