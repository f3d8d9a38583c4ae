import { json } from "node:stream/consumers";
import * as z from "zod";
import { type ContainerSpec, fingerprintOf, type Limits } from "../box/container-spec.ts";
import { LABELS } from "../box/names.ts";
import { waitUntil } from "../lib/wait.ts";
import type { Engine } from "./client.ts";
import { adaptForPodman } from "./podman/create.ts";
import { interruptExports } from "./podman/exports.ts";
import { prepareStart, prepareStop, removeWithDependents, updateCaps } from "./podman/lifecycle.ts";
import { withSelinuxLabel } from "./selinux.ts";
import { collectOutput } from "./streams.ts";

const containerSchema = z.object({
  Id: z.string(),
  /** The id of its image. */
  Image: z.string(),
  State: z.object({
    Running: z.boolean(),
    Paused: z.boolean(),
    Restarting: z.boolean(),
    ExitCode: z.number(),
    StartedAt: z.string(),
  }),
  Config: z.object({
    // Podman gives the name in full.
    Image: z.string().transform((name) => name.replace(/^(docker\.io\/library|localhost)\//, "")),
    Labels: z.record(z.string(), z.string()),
  }),
  HostConfig: z.object({
    NanoCpus: z.number(),
    Memory: z.number(),
    MemorySwap: z.number(),
    PidsLimit: z.number().nullable(),
  }),
});
export type Container = z.output<typeof containerSchema>;

const listedSchema = z.array(
  z.object({ Id: z.string(), Names: z.array(z.string()), State: z.string(), Labels: z.record(z.string(), z.string()) }),
);

export async function inspectContainer(engine: Engine, name: string): Promise<Container | undefined> {
  const { status, body } = await engine.call("GET", `/containers/${name}/json`, { allow: [404] });
  return status === 404 ? undefined : containerSchema.parse(body);
}

/** Containers, running or not, that have all of these labels (`key` or `key=value`). */
export async function listContainers(engine: Engine, ...labels: string[]): Promise<z.output<typeof listedSchema>> {
  const query = { all: true, filters: JSON.stringify({ label: labels }) };
  return listedSchema.parse((await engine.call("GET", "/containers/json", { query })).body);
}

/** Creates the container, or adopts the one that has its name. */
export async function createContainer(engine: Engine, spec: ContainerSpec): Promise<void> {
  const labelled = withSelinuxLabel(spec);
  const { name, ...config } = engine.name === "Podman" ? await adaptForPodman(engine, labelled) : labelled;
  const body = { ...config, Labels: { ...config.Labels, [LABELS.spec]: fingerprintOf(spec) } };
  // The engine takes a name before its container can be seen, and a client that died may have left it midway.
  const create = (allow: number[]) => engine.call("POST", "/containers/create", { query: { name }, json: body, allow });
  const exists = async () => (await create([409])).status !== 409 || (await inspectContainer(engine, name));
  if (!(await waitUntil(exists, { withinMs: 60_000, everyMs: 100 }))) await create([]);
}

/** Makes a helper's container match its spec. One that differs is made again, so never use this for the box. */
export async function ensureHelper(engine: Engine, spec: ContainerSpec): Promise<void> {
  const existing = await inspectContainer(engine, spec.name);
  if (existing?.Config.Labels[LABELS.spec] === fingerprintOf(spec)) return;
  if (existing) {
    await stopContainer(engine, existing.Id);
    await removeContainer(engine, existing.Id);
  }
  await createContainer(engine, spec);
}

export async function startContainer(engine: Engine, name: string): Promise<void> {
  if (engine.name === "Podman") await prepareStart(engine, name);
  await engine.call("POST", `/containers/${name}/start`);
}

export async function stopContainer(engine: Engine, name: string, graceSeconds = 10): Promise<void> {
  if (engine.name === "Podman") await prepareStop(engine, name);
  await engine.call("POST", `/containers/${name}/stop`, { query: { t: graceSeconds }, allow: [404] });
}

/** Ends a container at once, paused or not. It asks nothing of what runs inside. */
export async function killContainer(engine: Engine, name: string): Promise<void> {
  interruptExports(engine);
  // The kill must not depend on this.
  if (engine.name === "Podman") await prepareStop(engine, name).catch(() => {});
  await engine.call("POST", `/containers/${name}/kill`, { allow: [404, 409] });
}

export async function removeContainer(engine: Engine, name: string): Promise<void> {
  if (engine.name === "Podman") return removeWithDependents(engine, name);
  const { status } = await engine.call("DELETE", `/containers/${name}`, { query: { force: true }, allow: [404, 409] });
  // Someone else is removing it.
  if (status === 409) {
    await engine.call("POST", `/containers/${name}/wait`, { query: { condition: "removed" }, allow: [404] });
  }
}

export async function updateContainer(engine: Engine, name: string, limits: Limits): Promise<void> {
  if (engine.name === "Podman") return updateCaps(engine, name, limits);
  await engine.call("POST", `/containers/${name}/update`, { json: limits });
}

/** Resolves once the engine is watching, so that a container started afterwards cannot end unseen. */
export async function waitForExit(
  engine: Engine,
  name: string,
  { condition = "not-running", signal }: { condition?: "not-running" | "removed"; signal?: AbortSignal } = {},
): Promise<{ exitCode: Promise<number> }> {
  const response = await engine.open("POST", `/containers/${name}/wait`, { query: { condition }, signal });
  return { exitCode: json(response).then((body) => z.object({ StatusCode: z.number() }).parse(body).StatusCode) };
}

/** The end of what a helper printed since it last started. */
export async function recentOutput(engine: Engine, name: string): Promise<string> {
  const container = await inspectContainer(engine, name);
  if (!container) return "";
  const since = Math.max(Date.parse(container.State.StartedAt) / 1000, 0);
  const query = { stdout: true, stderr: true, tail: 30, since };
  const { stdout, stderr } = await collectOutput(await engine.open("GET", `/containers/${name}/logs`, { query }));
  return `${stdout}${stderr}`;
}
