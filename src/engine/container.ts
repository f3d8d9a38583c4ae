// All that can be done to one container.

import { posix } from "node:path";
import type { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import * as z from "zod";
import { succeeds } from "../lib/or-else.ts";
import type { Caps } from "../policy/limits.ts";
import { type Api, type Call, inspect } from "./api.ts";
import { readFiles } from "./archive.ts";
import { inspectConfinement } from "./confinement.ts";
import { type ExecSpec, type RunOptions, runExec, startExec } from "./exec.ts";
import { exportSignal, interruptExports } from "./podman/exports.ts";
import { prepareStart, prepareStop, removeWithDependents, updateCaps } from "./podman/lifecycle.ts";
import { translateCaps } from "./spec-json.ts";
import { collectOutput } from "./streams.ts";

const FREEZE_WITHIN_MS = 1000;

const stateSchema = z
  .object({
    Id: z.string(),
    Image: z.string(),
    State: z.object({ Running: z.boolean(), Paused: z.boolean(), StartedAt: z.string() }),
    Config: z.object({ Image: z.string(), Labels: z.record(z.string(), z.string()) }),
    HostConfig: z.object({
      NanoCpus: z.number(),
      Memory: z.number(),
      PidsLimit: z.number().nullable(),
      Runtime: z.string().optional(),
    }),
  })
  .transform(({ Id, Image, State, Config, HostConfig }) => ({
    id: Id,
    imageId: Image,
    // Podman gives the name in full.
    imageName: Config.Image.replace(/^(docker\.io\/library|localhost)\//, ""),
    labels: Config.Labels,
    isRunning: State.Running,
    isPaused: State.Paused,
    startedAt: State.StartedAt,
    runtime: HostConfig.Runtime,
    caps: { cpus: HostConfig.NanoCpus / 1e9, memoryBytes: HostConfig.Memory, processes: HostConfig.PidsLimit ?? 0 },
  }));
export type ContainerState = z.output<typeof stateSchema>;

export type Container = ReturnType<typeof openContainer>;

/** `name` may also be an id. The container need not exist. */
export function openContainer(api: Api, name: string) {
  const url = `/containers/${name}`;
  const isPodman = api.name === "Podman";
  const post = (action: string, call?: Call) => api.call("POST", `${url}/${action}`, call).then(() => {});

  /** Undefined if there is no such container. */
  const state = () => inspect(api, name, stateSchema);

  async function remove(withUnnamedVolumes: boolean): Promise<void> {
    if (isPodman) return removeWithDependents(api, name, withUnnamedVolumes);
    const query = { force: true, v: withUnnamedVolumes };
    const { status } = await api.call("DELETE", url, { query, allow: [404, 409] });
    // Someone else is removing it.
    if (status === 409) await post("wait", { query: { condition: "removed" }, allow: [404] });
  }

  return {
    state,
    isRunning: async () => (await state())?.isRunning ?? false,
    confinement: () => inspectConfinement(api, name),
    exec: (spec: ExecSpec, options?: RunOptions) => runExec(api, name, spec, options),
    startExec: (spec: ExecSpec) => startExec(api, name, spec),
    readFiles: (path: string) => readFiles(api, name, path),
    readFile: async (path: string) => (await readFiles(api, name, path)).get(posix.basename(path))?.toString(),
    rename: (newName: string) => post("rename", { query: { name: newName } }),
    setCaps: (caps: Caps) =>
      isPodman ? updateCaps(api, name, translateCaps(caps)) : post("update", { json: translateCaps(caps) }),
    pause: () => post("pause"),
    /** Does nothing to a container that is not paused. */
    unpause: () => post("unpause", { allow: [404, 409, 500] }),

    /** A pause for a wall, which cannot wait. Gives whether the container was paused within a moment. */
    freeze(): Promise<boolean> {
      interruptExports(api);
      return succeeds(post("pause", { signal: AbortSignal.timeout(FREEZE_WITHIN_MS) }));
    },
    async start(): Promise<void> {
      if (isPodman) await prepareStart(api, name);
      await post("start");
    },
    async stop(graceSeconds = 10): Promise<void> {
      if (isPodman) await prepareStop(api, name);
      await post("stop", { query: { t: graceSeconds }, allow: [404] });
    },
    /** Ends it at once, paused or not. It asks nothing of what runs inside. */
    async kill(): Promise<void> {
      interruptExports(api);
      // The kill must not depend on this.
      if (isPodman) await prepareStop(api, name).catch(() => {});
      await post("kill", { allow: [404, 409] });
    },
    remove: () => remove(false),
    /** Also removes the volumes that the engine made because the image asks for them. */
    removeWithUnnamedVolumes: () => remove(true),
    /** Resolves once the engine is watching, so that a container started afterwards cannot end unseen. */
    async waitForExit(condition: "not-running" | "removed", signal?: AbortSignal) {
      const response = await api.open("POST", `${url}/wait`, { query: { condition }, signal });
      return { exitCode: json(response).then((body) => z.object({ StatusCode: z.number() }).parse(body).StatusCode) };
    },
    /** The end of what a helper printed since it last started. */
    async recentOutput(): Promise<string> {
      const { startedAt } = (await state()) ?? {};
      if (startedAt === undefined) return "";
      const query = { stdout: true, stderr: true, tail: 30, since: Math.max(Date.parse(startedAt) / 1000, 0) };
      const { stdout, stderr } = await collectOutput(await api.open("GET", `${url}/logs`, { query }));
      return `${stdout}${stderr}`;
    },
    async hasPath(path: string): Promise<boolean> {
      return (await api.call("HEAD", `${url}/archive`, { query: { path }, allow: [404, 500] })).status === 200;
    },
    /** Unlike `hasPath`, it throws if the engine cannot tell. */
    async showsPath(path: string): Promise<boolean> {
      const response = await api.open("HEAD", `${url}/archive`, { query: { path }, allow: [404] });
      // For a link that leads nowhere, Podman answers 404 but describes the link.
      return response.resume().statusCode === 200 || "x-docker-container-path-stat" in response.headers;
    },
    /** Unpacks a tar over its files, with the tar's owners, modes and links. */
    async unpack(archive: Readable): Promise<void> {
      await api.call("PUT", `${url}/archive`, { query: { path: "/" }, archive });
    },
    /** Its files without its volumes, as a tar. While it runs, the tar may be cut short with no error. */
    async *exportFiles(signal?: AbortSignal): AsyncGenerator<Buffer> {
      yield* await api.open("GET", `${url}/export`, { signal: exportSignal(api, signal) });
    },
    /** The paths that differ from the image's, as one line of JSON. It is not parsed here, since it has no bound. */
    async *exportChanges(signal?: AbortSignal): AsyncGenerator<Buffer> {
      for await (const chunk of await api.open("GET", `${url}/changes`, { signal }))
        yield chunk.at(-1) === 10 ? chunk.subarray(0, -1) : chunk;
      yield Buffer.from("\n");
    },
    /** The engine's own figure for what it wrote outside its volumes. It is wrong for sparse and tiny files. */
    async layerBytes(): Promise<number> {
      const { body } = await api.call("GET", `${url}/json`, { query: { size: true }, allow: [404] });
      return Math.max(z.object({ SizeRw: z.number().default(0) }).parse(body).SizeRw, 0);
    },
  };
}
