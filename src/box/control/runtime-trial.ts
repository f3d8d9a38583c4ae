// A runtime's flags can be in a wrapper or a shim's own file, and can change at any time. So it is judged by what it does.

import { randomBytes } from "node:crypto";
import type { Engine } from "../../engine/client.ts";
import type { Container } from "../../engine/container.ts";
import { doubledMs } from "../../lib/backoff.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import type { Installed } from "../../policy/installed.ts";
import { type ContainerSpec, helperSpec, readOnly, writable } from "../container-spec.ts";
import { makeLabels, partName } from "../names.ts";
import { judgeTrial, refuseMissingRuntime, SET_UP_RUNTIME, type Trial } from "../runtime-problems.ts";
import { boxSpec } from "../spec.ts";
import script from "./runtime-trial.sh?raw";

const ROLE = "trial";
const WITHIN_SECONDS = 300;

async function runPart(container: Container, part: string): Promise<string[]> {
  const { exitCode, stdout, stderr } = await container.exec({ command: ["sh", "-c", script, ROLE, part] });
  if (exitCode !== 0) throw new Error(`${stdout}${stderr}`);
  return stdout.split("\n");
}

async function runTrial(engine: Engine, installed: Installed, runtime: string): Promise<Trial> {
  const { name: box, image } = installed;
  const volume = partName(box, `${ROLE}-${randomBytes(4).toString("hex")}`);
  const [insideName, besideName] = [`${volume}-inside`, `${volume}-beside`];
  const [inside, beside] = [engine.container(insideName), engine.container(besideName)];
  const command = ["sleep", String(WITHIN_SECONDS)];
  const spec = helperSpec({
    role: ROLE,
    box,
    image,
    command,
    mounts: [writable(volume, "/trial"), readOnly(volume, "/read-only")],
  });
  async function start(name: string, changes: Partial<ContainerSpec>): Promise<void> {
    // If this process dies, the container ends by itself and the engine removes it.
    await engine.create({ ...spec, ...changes, name, isAttached: true });
    await engine.container(name).start();
  }
  await engine.volumes.create(volume, makeLabels(ROLE, box));
  try {
    // With the box's own privileges, since those decide whether it can remount a volume.
    const { capabilities, securityOptions } = boxSpec(installed, { hasIpv6: false, env: {} });
    await start(insideName, { runtime, capabilities, securityOptions, isSystemReadOnly: false, processes: 1024 });
    // One after the other, so that a failure never leaves a container still being made while the rest is removed.
    const [kernel] = await runPart(inside, "inside_first");
    await start(besideName, { network: `container:${insideName}` });
    const seenBeside = await runPart(beside, "beside");
    const [seenInside, hasLayer] = await Promise.all([runPart(inside, "inside_again"), inside.hasPath("/written")]);
    return {
      works: [...seenBeside, ...seenInside, ...(hasLayer ? ["layer"] : [])],
      isMachinesKernel: seenBeside.includes(kernel ?? ""),
    };
  } finally {
    await Promise.all([inside.remove(), beside.remove()]);
    await engine.volumes.remove(volume);
  }
}

/** Throws unless the runtime that the walls name, if any, can run a box. None of the box's code or files is used. */
export async function requireRuntime(engine: Engine, installed: Installed): Promise<undefined> {
  const { runtime } = installed.walls;
  if (runtime === undefined) return;
  refuseMissingRuntime(runtime, (await engine.facts()).runtimes);
  const trial = await runTrial(engine, installed, runtime).catch((error) => {
    throw new Failure(`The runtime "${runtime}" could not run a test container.`, {
      output: shortened(errorMessage(error), 1000),
      next: SET_UP_RUNTIME,
    });
  });
  const failure = judgeTrial(runtime, trial);
  if (failure) throw failure;
}

/**
 * `requireRuntime` for a warden, which tries every few seconds to start the box. A broken runtime can leave processes on
 * the engine's machine at each trial, and no call to the engine ends those, so a failure stands for ever longer.
 */
export function createRuntimeCheck() {
  let last: { error: unknown; failures: number; untilMs: number } | undefined;
  return async (engine: Engine, installed: Installed): Promise<void> => {
    if (last && performance.now() < last.untilMs) throw last.error;
    try {
      await requireRuntime(engine, installed);
      last = undefined;
    } catch (error) {
      const failures = last?.failures ?? 0;
      last = { error, failures: failures + 1, untilMs: performance.now() + doubledMs(5000, failures, 86_400_000) };
      throw error;
    }
  };
}
