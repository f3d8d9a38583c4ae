// A container's own layer, and the pause that holds it still.
import type { Readable } from "node:stream";
import type { Engine } from "./client.ts";
import { exportSignal } from "./podman/exports.ts";

/** The container's files without its volumes, as a tar. While it runs, the tar may be cut short with no error. */
export async function* exportOf(engine: Engine, container: string, signal?: AbortSignal): AsyncGenerator<Buffer> {
  yield* await engine.open("GET", `/containers/${container}/export`, { signal: exportSignal(engine, signal) });
}

/** The paths that differ from the image's, as one line of JSON. It is not parsed here, since it has no bound. */
export async function* changesOf(engine: Engine, container: string, signal?: AbortSignal): AsyncGenerator<Buffer> {
  for await (const chunk of await engine.open("GET", `/containers/${container}/changes`, { signal }))
    yield chunk.at(-1) === 10 ? chunk.subarray(0, -1) : chunk;
  yield Buffer.from("\n");
}

/** Unpacks a tar over a container's files, with its owners, modes and links. */
export async function unpackInto(engine: Engine, container: string, archive: Readable): Promise<void> {
  await engine.call("PUT", `/containers/${container}/archive`, { query: { path: "/" }, archive });
}

export async function hasPath(engine: Engine, container: string, path: string): Promise<boolean> {
  const call = { query: { path }, allow: [404, 500] };
  return (await engine.call("HEAD", `/containers/${container}/archive`, call)).status === 200;
}

export async function renameContainer(engine: Engine, container: string, name: string): Promise<void> {
  await engine.call("POST", `/containers/${container}/rename`, { query: { name } });
}

export async function pauseContainer(engine: Engine, container: string): Promise<void> {
  await engine.call("POST", `/containers/${container}/pause`);
}

/** Does nothing to a container that is not paused. */
export async function unpauseContainer(engine: Engine, container: string): Promise<void> {
  await engine.call("POST", `/containers/${container}/unpause`, { allow: [404, 409, 500] });
}
