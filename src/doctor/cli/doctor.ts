import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { Command } from "commander";
import { chooseAgent, chooseProvider } from "../../agents/choose.ts";
import { allAgentPrograms, describeProgram } from "../../agents/programs.ts";
import { DEFAULT_AGENT } from "../../agents/settings.ts";
import { commandFor, findElsewhere, openBox, openEngineOfBox } from "../../box/cli/open-box.ts";
import { currentPrograms } from "../../box/control/program-steps.ts";
import { within } from "../../box/control/timeouts.ts";
import { wardenStatus } from "../../box/control/warden-client.ts";
import { serializeFailure } from "../../box/step-event.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson } from "../../cli/output.ts";
import { boxFolder, readBoxFiles } from "../../config/box-files.ts";
import { requireInstalled } from "../../config/cli/installed-files.ts";
import { resolveHome } from "../../config/home.ts";
import { type Box, listBoxes } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { isKilled, KILLED } from "../../kill/control/permit.ts";
import { onOption } from "../../kubernetes/cli/if-any.ts";
import { packageVersion } from "../../lib/package-files.ts";
import { plainLine } from "../../lib/plain-text.ts";
import { runProgram } from "../../lib/program.ts";
import { askWhy } from "../../network/cli/ask-why.ts";
import type { Installed } from "../../policy/installed.ts";
import { wallsSchema } from "../../policy/schema.ts";
import { DEFAULT_PROVIDER } from "../../providers/provider.ts";
import { storageBounds } from "../../storage/settings.ts";
import { type Diagnosis, diagnosis, examineEngine } from "./examinations.ts";
import { dnsDiagnosis, loginDiagnoses, probeModel, probeProviders } from "./logins.ts";
import { diagnoseEngine, diagnoseMemory, diagnosePodmanAtBoot } from "./platform.ts";

async function* examineBox(engine: Engine, box: Box, installed: Installed): AsyncGenerator<Diagnosis> {
  const start = `Run ${commandFor(box.name, "start")}.`;
  const isCurrent = isDeepStrictEqual(installed.programs, { ...installed.programs, ...currentPrograms(installed) });
  yield diagnosis("box's programs", isCurrent, isCurrent ? "current" : "from another version of walledbox", start);
  const warden =
    box.state === "running" ? await within(20_000, wardenStatus(engine, box.name)).catch(() => undefined) : undefined;
  if (!warden?.wired || !warden.logins) {
    const state = box.state === "running" ? "not connected to its gate" : box.state;
    const detail = warden?.fault ?? `"${box.name}" is ${state}, so DNS and logins were not checked`;
    yield { name: "box", detail, fix: start };
    return;
  }
  for (const problem of warden.logins.problems ?? [])
    yield { name: "gate's records", detail: problem, fix: "Do as it says, and run `walledbox doctor` again." };
  const provider = chooseProvider(installed);
  yield* loginDiagnoses(warden.logins, Date.now(), provider);
  if (warden.logins.isNative) return;
  const { model, providers = [] } = warden.logins;
  if (model || provider === DEFAULT_PROVIDER) {
    const { hostname } = new URL(installed.walls.model.url);
    yield dnsDiagnosis(hostname, (await askWhy(hostname, { box: box.name })).answer);
  }
  if (model) {
    const request = provider === DEFAULT_PROVIDER ? {} : { agent: DEFAULT_AGENT, provider: DEFAULT_PROVIDER };
    yield await probeModel(engine, box.name, chooseAgent(installed, request).model, model.kind);
  }
  const loggedIn = providers.filter(({ login }) => login).map(({ name }) => name);
  // The check runs the box's programs, and another version may not have it.
  if (isCurrent && loggedIn.length > 0) yield* await probeProviders(engine, installed, loggedIn);
}

type Options = BoxOptions & { on?: string };

const clusterExaminations = () => import("./cluster.ts");

async function* examine(options: Options): AsyncGenerator<Diagnosis> {
  const git = await runProgram("git", ["--version"]).then(String, () => "");
  const versions = `walledbox ${packageVersion()}, ${allAgentPrograms({}).map(describeProgram).join(", ")}, Node ${process.versions.node}, ${git.trim() || "no git"}`;
  yield diagnosis("versions", git !== "", versions, "Install git.");
  if (options.on !== undefined) {
    const { clusterOn } = await import("../../kubernetes/cli/open-cluster.ts");
    return yield* (await clusterExaminations()).examineCluster(resolveHome(process.env), clusterOn(options.on));
  }
  // If the box cannot be found, the next line says why.
  const { cluster, name = "" } = (await findElsewhere(options).catch(() => undefined)) ?? {};
  if (cluster)
    yield* (await clusterExaminations()).examineCluster(resolveHome(process.env), cluster, await cluster.find(name));
  const { engine, home } = await openEngineOfBox(options);
  const facts = await engine.facts();
  yield diagnoseEngine(engine, facts);
  if (facts.platform.refusal) return;
  if (engine.name === "Podman" && facts.isLocal && existsSync("/run/systemd/system")) {
    const isRootless = facts.platform.security.includes("rootless");
    const question = [...(isRootless ? ["--user"] : []), "is-enabled", "podman-restart.service"];
    yield diagnosePodmanAtBoot(String(await runProgram("systemctl", question).catch(() => "")).trim(), isRootless);
  }
  if (isKilled(home)) yield { name: "kill switch", detail: KILLED.cause, fix: KILLED.next };
  const box =
    options.box !== undefined || (await listBoxes(engine)).length > 0 ? (await openBox(options)).box : undefined;
  const installed = box && (await requireInstalled(engine, box.name));
  const walls = installed?.walls ?? wallsSchema.parse({});
  yield* diagnoseMemory(facts, walls.limits);
  yield* await examineEngine(engine, storageBounds(walls.storage).reserveBytes);
  if (installed && facts.cluster)
    yield (await clusterExaminations()).diagnoseGateRanges(installed.name, facts.cluster.hosts, installed.clusterHosts);
  if (box) readBoxFiles(boxFolder(home, box.name));
  if (box && installed) yield* examineBox(engine, box, installed);
  else yield { name: "box", detail: "there is none yet, so DNS and logins were not checked" };
}

async function doctor(options: Options): Promise<void> {
  const found: Diagnosis[] = [];
  const take = (each: Diagnosis) => {
    found.push(each);
    if (options.json) return;
    say(`${each.fix ? "FAULT" : "ok   "} ${each.name.padEnd(15)} ${plainLine(each.detail)}`);
    if (each.fix) say(`${" ".repeat(22)}${plainLine(each.fix)}`);
  };
  try {
    for await (const each of examine(options)) take(each);
  } catch (error) {
    const { cause, next = "Fix this, and run `walledbox doctor` again." } = serializeFailure(error);
    take({ name: found.length === 1 ? "engine" : "box", detail: cause, fix: next });
  }
  const passed = found.every(({ fix }) => fix === undefined);
  if (options.json)
    sayJson({ passed, checks: found.map(({ fix = null, ...rest }) => ({ ...rest, ok: fix === null, fix })) });
  if (!passed) process.exitCode = 1;
}

export function define(command: Command): void {
  command.addOption(onOption("examine this Kubernetes cluster instead")).action(doctor);
}
