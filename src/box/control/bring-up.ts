// The steps that bring a box up. Only the warden runs them, for `start` and after any restart, so no two ever race.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import type { Engine } from "../../engine/client.ts";
import type { ContainerState } from "../../engine/container.ts";
import { fingerprintSpec, hashShape } from "../../engine/spec-json.ts";
import { linkGitWrapper } from "../../identity/control/link-wrapper.ts";
import { hasIdentity } from "../../identity/settings.ts";
import type { WardenEvent } from "../../journal/entry.ts";
import { Failure } from "../../lib/failure.ts";
import { shortHash } from "../../lib/short-hash.ts";
import type { Installed } from "../../policy/installed.ts";
import { unwaivedCaps } from "../../policy/limits.ts";
import { listPorts } from "../../policy/ports.ts";
import { isTrusted } from "../../policy/profile.ts";
import { currentSummary } from "../../secrets/summary.ts";
import type { ContainerSpec } from "../container-spec.ts";
import { BOX_ENVIRONMENT } from "../environment.ts";
import { doorSpec, gateSpec, relaySpec } from "../helper-specs.ts";
import { LABELS } from "../names.ts";
import { PATHS } from "../paths.ts";
import { refuseMissingRuntime } from "../runtime-problems.ts";
import { boxSpec } from "../spec.ts";
import type { Step, StepOutline } from "../step-graph.ts";
import { MissingCaps, requestCaps, verifyCaps } from "./caps.ts";
import { isStuck, startHelper } from "./start-helper.ts";
import trustScript from "./trust.sh?raw";

export const BRING_UP = [
  { id: "gate", title: "Start the gate", needs: [] },
  { id: "box", title: "Start the box", needs: [] },
  { id: "network", title: "Connect the box to the gate", needs: ["gate", "box"] },
  { id: "ports", title: "Open the ports", needs: ["network"] },
  { id: "trust", title: "Install the extra CA certificates", needs: ["box"] },
] as const satisfies StepOutline[];

type BringUp = {
  engine: Engine;
  installed: Installed;
  /** Which runs of the box and the gate were last wired together. It lasts as long as the warden does. */
  wiring: { of?: string; gitLinkedIn?: string };
  record(event: WardenEvent): void;
  /** Throws while the box must not run. */
  refuseWhileHeld(): Promise<void>;
  /** Throws unless the runtime that the walls name can run the box. */
  checkRuntime(engine: Engine, installed: Installed): Promise<void>;
  /** Keeps the box stopped until the owner starts it. */
  holdUntilStarted(reason: Failure): void;
  /** Asks for a new container, with the files of this one. */
  reportStuck(container: string): void;
};

const DOOR_WITHIN_MS = 120_000;
const TRUST_WITHIN_MS = 300_000;
const TRUSTED_RECORD = `${PATHS.journal}/trusted.json`;

async function requirePart({ engine, installed }: BringUp, part: string): Promise<ContainerState> {
  const container = await engine.box(installed.name).part(part).state();
  if (!container) throw new Failure(`The ${part}'s container was removed by something else during this step.`);
  return container;
}

async function startPart(up: BringUp, part: string, spec: ContainerSpec): Promise<void> {
  const existing = await up.engine.container(spec.name).state();
  if (existing?.isRunning && existing.labels[LABELS.spec] === fingerprintSpec(spec)) return;
  await startHelper(up.engine, spec);
  up.record({ type: "part-started", part });
}

const startGate = (up: BringUp) => startPart(up, "gate", gateSpec(up.installed));

async function startBoxContainer(up: BringUp, { id, isRunning }: ContainerState): Promise<void> {
  if (isRunning) return;
  await up.checkRuntime(up.engine, up.installed);
  try {
    await up.engine.container(id).start();
  } catch (error) {
    if (isStuck(error)) up.reportStuck(id);
    throw error;
  }
  up.record({ type: "part-started", part: "box" });
}

/** The box's container as this engine is to make it, without the caps that the owner waived. */
export function boxSpecFor(installed: Installed): ContainerSpec {
  const caps = unwaivedCaps(installed.caps, installed.walls.limits);
  const hasIpv6 = existsSync("/proc/sys/net/ipv6");
  const socketPath = process.env.WALLEDBOX_ENGINE_SOCKET;
  const spec = boxSpec({ ...installed, caps }, { hasIpv6, env: BOX_ENVIRONMENT, socketPath });
  // Caps are changed in place, each command gets its variables anew, and only `rebuild` changes the image.
  return { ...spec, labels: { ...spec.labels, [LABELS.shape]: hashShape(spec, installed.project.env) } };
}

/** The box's container holds what the agent installed, so it is adopted as it is and only its caps change. */
async function startBox(up: BringUp): Promise<void> {
  await up.refuseWhileHeld();
  const spec = boxSpecFor(up.installed);
  const existing = await up.engine.container(spec.name).state();
  if (!existing && spec.runtime) refuseMissingRuntime(spec.runtime, (await up.engine.facts()).runtimes);
  if (!existing) await up.engine.create(spec);
  else if (existing.labels[LABELS.profile] === "trusted" && !isTrusted(up.installed.walls)) {
    await up.engine.container(existing.id).stop();
    throw new Failure("The box's container is still a trusted one, so it stays stopped.", {
      next: "`walledbox inbox` says why a walled one could not be created. Fix that, then run `walledbox start`.",
    });
  }
  const box = existing ?? (await requirePart(up, "box"));
  if (spec.runtime !== undefined && box.runtime !== spec.runtime) {
    await up.engine.container(box.id).stop();
    throw new Failure(`The box's container does not have the runtime "${spec.runtime}" yet, so it stays stopped.`, {
      next: "Run `walledbox start`, which makes a new one with the same files. If it cannot, `walledbox inbox` says why.",
    });
  }
  await requestCaps(up.engine, up.installed, box);
  // Under a runtime, a change of caps may have stopped it.
  await startBoxContainer(up, spec.runtime === undefined ? box : await requirePart(up, "box"));
  await verifyCaps(up.engine, up.installed, box.id).catch((error) => {
    // A running box that lost a cap may get it back with a new start. One that starts without it never will.
    if (error instanceof MissingCaps && !box.isRunning) up.holdUntilStarted(error);
    if (error instanceof MissingCaps) up.record({ type: "fault", text: error.message });
    throw error;
  });
}

async function wire(up: BringUp): Promise<void> {
  const { engine, installed, wiring } = up;
  const [box, gate] = await Promise.all([requirePart(up, "box"), requirePart(up, "gate")]);
  const runs = [box, gate].map(({ id, startedAt }) => `${id}@${startedAt}`).join();
  if (wiring.of === runs || isTrusted(installed.walls)) return;

  const door = engine.box(installed.name).part("door");
  // One left from before a restart would be in the box's old namespace.
  await door.stop(0);
  await startHelper(engine, doorSpec(installed, box.id));
  const signal = AbortSignal.timeout(DOOR_WITHIN_MS);
  const exitCode = await door
    .waitForExit("not-running", signal)
    .then((wait) => wait.exitCode)
    .catch((error) => {
      if (!signal.aborted) throw error;
      throw new Failure(`The door did not finish within ${DOOR_WITHIN_MS / 1000} s.`, {
        next: "The engine's machine may be overloaded. The warden keeps trying; see `walledbox logs`.",
      });
    });
  if (exitCode !== 0) {
    const hasGateEnded = !(await requirePart(up, "gate")).isRunning;
    const cause = hasGateEnded
      ? "The gate exited right after it started."
      : "The door could not set up the box's network.";
    throw new Failure(cause, {
      output: await (hasGateEnded ? engine.container(gate.id) : door).recentOutput(),
      next: "Until this is fixed, the box has no network at all. The warden keeps trying; see `walledbox logs`.",
    });
  }
  wiring.of = runs;
  up.record({ type: "wired" });
}

async function relay(up: BringUp): Promise<void> {
  const { engine, installed } = up;
  if (listPorts(installed.walls).length === 0) return engine.box(installed.name).part("relay").remove();
  if (isTrusted(installed.walls))
    throw new Failure("A trusted box cannot publish ports.", {
      next: "Use `walledbox open`, or take them out of walls.toml.",
    });
  const box = await requirePart(up, "box");
  await startPart(up, "relay", relaySpec(installed, box.id, box.startedAt));
}

/** Adds the owner's CAs, and that of the box's secrets, to its bundle, once for each container and set of CAs. This is no wall. */
async function trust(up: BringUp): Promise<void> {
  const box = await requirePart(up, "box");
  const { authority } = currentSummary();
  const hash = shortHash(up.installed.extraCa + authority);
  const record = JSON.stringify({ format: 1, container: box.id, certificates: hash });
  if (existsSync(TRUSTED_RECORD) && readFileSync(TRUSTED_RECORD, "utf8") === record) return;
  const files = [PATHS.extraCa, ...(authority ? [PATHS.secretsCa] : [])];
  const command = ["sh", "-euc", trustScript, "trust", hash, ...files];
  const { exitCode, stderr } = await up.engine
    .container(box.id)
    .exec({ command }, { signal: AbortSignal.timeout(TRUST_WITHIN_MS) });
  if (exitCode !== 0) {
    throw new Failure("update-ca-certificates failed in the box.", {
      output: stderr,
      next: "Fix it in `walledbox shell`.",
    });
  }
  writeFileSync(TRUSTED_RECORD, record);
}

/** Once for each run of the box, since a restore or a rebuild can take the link away. */
async function linkGit(up: BringUp): Promise<void> {
  if (!hasIdentity(up.installed.git)) return;
  const { id, startedAt } = await requirePart(up, "box");
  const run = `${id}@${startedAt}`;
  if (up.wiring.gitLinkedIn !== run && (await linkGitWrapper(up.engine.container(id)))) up.wiring.gitLinkedIn = run;
}

export function bringUpSteps(up: BringUp): Step[] {
  const work = {
    gate: startGate,
    box: startBox,
    network: wire,
    ports: relay,
    trust: () => trust(up).then(() => linkGit(up)),
  };
  return BRING_UP.map((step) => ({ ...step, run: () => work[step.id](up).then(() => undefined) }));
}
