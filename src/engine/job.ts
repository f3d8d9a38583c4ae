import { randomBytes } from "node:crypto";
import type { Output } from "../box/command-output.ts";
import type { ContainerSpec } from "../box/container-spec.ts";
import type { Engine } from "./client.ts";
import { createContainer, removeContainer, startContainer, waitForExit } from "./containers.ts";
import { collectOutput, feed, type Input } from "./streams.ts";

type JobOptions = { input?: Input; onOutput?: (text: string) => void };

/**
 * Runs a container once, under the spec's name plus a random ending, and leaves nothing of it. Its input and output
 * are not logged, so they may hold a secret. If the caller dies, the job's input ends and the engine removes it.
 */
export async function runJob(
  engine: Engine,
  spec: ContainerSpec,
  options: JobOptions = {},
): Promise<Output & { exitCode: number }> {
  const name = `${spec.name}-${randomBytes(4).toString("hex")}`;
  const HostConfig = { ...spec.HostConfig, AutoRemove: true, LogConfig: { Type: "none", Config: {} } };
  await createContainer(engine, { ...spec, name, OpenStdin: true, StdinOnce: true, AttachStdin: true, HostConfig });
  try {
    const query = { stream: true, stdin: true, stdout: true, stderr: true };
    const connection = await engine.upgrade(`/containers/${name}/attach`, { query });
    try {
      const { exitCode } = await waitForExit(engine, name, { condition: "removed" });
      const output = collectOutput(connection, options.onOutput);
      const started = startContainer(engine, name).then(() => feed(connection, options.input));
      const [collected, code] = await Promise.all([output, exitCode, started]);
      return { ...collected, exitCode: code };
    } finally {
      connection.destroy();
    }
  } finally {
    await removeContainer(engine, name);
  }
}
