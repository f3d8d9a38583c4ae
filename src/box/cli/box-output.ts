import type { Engine } from "../../engine/client.ts";
import { feed, type Input, readFrames } from "../../engine/streams.ts";
import { Failure } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import { formatSize } from "../../lib/size.ts";
import { BOX_ENVIRONMENT } from "../environment.ts";
import { PATHS } from "../paths.ts";

/** All that a command in the box printed, which must succeed and stay within `maxBytes`. */
export async function boxOutput(
  engine: Engine,
  box: string,
  command: string[],
  { input, maxBytes = 16 * 1024 ** 2 }: { input?: Input; maxBytes?: number } = {},
): Promise<string> {
  const exec = await engine.box(box).startExec({ command, env: BOX_ENVIRONMENT, cwd: PATHS.workspace });
  feed(exec.connection, input);
  const parts = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  let bytes = 0;
  for await (const { stream, data } of readFrames(exec.connection)) {
    bytes += data.length;
    if (bytes > maxBytes) throw new Failure(`The box's answer is larger than ${formatSize(maxBytes)}.`);
    parts[stream].push(data);
  }
  const [stdout, stderr] = [Buffer.concat(parts.stdout).toString(), Buffer.concat(parts.stderr).toString()];
  const exitCode = await exec.exitCode();
  if (exitCode === 0) return stdout;
  throw new Failure("The command failed in the box.", {
    output: shortened(stderr || stdout, 4000),
    exitCode: exitCode === 2 ? 2 : 1,
  });
}
