import type { Engine } from "../../engine/client.ts";
import { fingerprintSpec } from "../../engine/spec-json.ts";
import { rememberEngine } from "../../kill/control/known-engines.ts";
import { ensurePermit, refuseWhileKilled } from "../../kill/control/permit.ts";
import { ensureRemotePermit } from "../../kill/control/remote-permit.ts";
import { Failure } from "../../lib/failure.ts";
import type { Installed } from "../../policy/installed.ts";
import type { ContainerSpec } from "../container-spec.ts";
import { wardenSpec } from "../helper-specs.ts";
import { LABELS } from "../names.ts";
import { deserializeFailure, type StepEvent, serializeFailure } from "../step-event.ts";
import type { Step } from "../step-graph.ts";
import { BRING_UP_BOX, HELLO } from "../warden-protocol.ts";
import { BRING_UP } from "./bring-up.ts";
import type { Host } from "./host.ts";
import { startHelper } from "./start-helper.ts";
import { stopBox } from "./take-down.ts";
import { askWarden, callWarden } from "./warden-client.ts";

/** Stops a running box unless its warden has been up ever since `startedAt`. Gives whether it did. */
async function stopIfUnwatched(engine: Engine, name: string, startedAt: string | undefined): Promise<boolean> {
  const box = engine.box(name);
  const [isRunning, warden, containers] = await Promise.all([box.isRunning(), box.warden.state(), box.containers()]);
  // An engine also calls a container running while it waits to restart it.
  const isUp = containers.some(({ id, status }) => id === warden?.id && status === "running");
  if (!isRunning || (isUp && warden?.startedAt === startedAt)) return false;
  await stopBox(engine, name);
  return true;
}

/** Starts the warden on the first socket path that turns out to be this very engine's. */
async function startWarden(host: Host, installed: Installed, signal: AbortSignal): Promise<undefined> {
  const { engine, facts, home } = host;
  const inode = ensurePermit(home);
  rememberEngine(home, engine);
  if (!facts.isLocal) await ensureRemotePermit(engine, installed.image);
  const permitFolder = facts.isLocal ? { path: home.permit, inode } : undefined;
  const current = (await engine.box(installed.name).warden.state())?.labels[LABELS.spec];
  const specs = facts.socketPaths.map((socketPath) => wardenSpec(installed, { socketPath, permitFolder }));
  const failures: unknown[] = [];
  let startedAt: string | undefined;
  const isCurrent = (spec: ContainerSpec) => Number(fingerprintSpec(spec) === current);
  for (const spec of specs.toSorted((a, b) => isCurrent(b) - isCurrent(a))) {
    try {
      await startHelper(engine, spec);
      startedAt = (await engine.box(installed.name).warden.state())?.startedAt;
      await callWarden(engine, installed.name, HELLO, { engineId: facts.id }, signal);
      return undefined;
    } catch (error) {
      signal.throwIfAborted();
      refuseWhileKilled(home);
      failures.push(error);
    }
  }
  if (!(await stopIfUnwatched(engine, installed.name, startedAt))) throw failures[0];
  const { cause, ...details } = serializeFailure(failures[0]);
  throw new Failure(`${cause} The box was stopped, because it must not run without a warden.`, details);
}

/** The warden's own steps, shown among the CLI's: each waits for the warden's word on it. */
function mirroredSteps(host: Host, box: string): Step[] {
  const endings = new Map<string, (event: StepEvent) => void>();
  let conversation: Promise<never> | undefined;
  async function converse(signal: AbortSignal): Promise<never> {
    for await (const reply of askWarden(host.engine, box, BRING_UP_BOX, undefined, signal)) {
      if (reply.type === "step" && ["done", "failed"].includes(reply.event.status))
        endings.get(reply.event.id)?.(reply.event);
    }
    throw new Failure("The warden skipped this step.");
  }
  return BRING_UP.map((step) => {
    const ending = new Promise<StepEvent>((resolve) => endings.set(step.id, resolve));
    const run: Step["run"] = async ({ signal }) => {
      conversation ??= converse(signal);
      const { failure, detail } = await Promise.race([ending, conversation]);
      if (failure) throw deserializeFailure(failure);
      return detail;
    };
    return { ...step, needs: ["warden", ...step.needs], run };
  });
}

export function wardenSteps(host: Host, installed: Installed, needs: string[]): Step[] {
  return [
    { id: "warden", title: "Start the warden", needs, run: ({ signal }) => startWarden(host, installed, signal) },
    ...mirroredSteps(host, installed.name),
  ];
}
