import { randomBytes } from "node:crypto";
import type { Duplex } from "node:stream";
import type { ContainerSpec } from "../box/container-spec.ts";
import type { Engine } from "./client.ts";
import { createContainer, removeContainer, startContainer } from "./containers.ts";

/**
 * Like `runJob`, for a job that is talked to while it runs. `talk` gets its input and its framed output. When `talk`
 * ends or `signal` aborts, so does the job.
 */
export async function withAttachedJob<T>(
  engine: Engine,
  spec: ContainerSpec,
  talk: (connection: Duplex) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const name = `${spec.name}-${randomBytes(4).toString("hex")}`;
  const HostConfig: ContainerSpec["HostConfig"] = {
    ...spec.HostConfig,
    AutoRemove: true,
    RestartPolicy: { Name: "no" },
    LogConfig: { Type: "none", Config: {} },
  };
  await createContainer(engine, { ...spec, name, OpenStdin: true, StdinOnce: true, AttachStdin: true, HostConfig });
  let connection: Duplex | undefined;
  const abort = () => connection?.destroy(signal?.reason);
  signal?.addEventListener("abort", abort);
  try {
    const query = { stream: true, stdin: true, stdout: true, stderr: true };
    connection = await engine.upgrade(`/containers/${name}/attach`, { query });
    connection.on("error", () => {});
    await startContainer(engine, name);
    signal?.throwIfAborted();
    return await talk(connection);
  } finally {
    signal?.removeEventListener("abort", abort);
    connection?.destroy();
    await removeContainer(engine, name);
  }
}
