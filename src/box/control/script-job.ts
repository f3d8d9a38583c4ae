import type { Engine } from "../../engine/client.ts";
import type { Input } from "../../engine/streams.ts";
import { Failure } from "../../lib/failure.ts";
import { MAX_STDOUT_MIB } from "../command-output.ts";
import { helperSpec, type Mount } from "../container-spec.ts";

type ScriptJob = {
  image: string;
  box?: string;
  mounts: Mount[];
  user?: string;
  script: string;
  args?: string[];
  input?: Input;
};

/** Runs a shell script over some volumes, in a container with no network. Gives its output, or throws if it fails. */
export async function runScriptJob(engine: Engine, { script, args = [], input, ...job }: ScriptJob): Promise<string> {
  const spec = helperSpec({ ...job, role: "job", command: ["sh", "-euc", script, "job", ...args] });
  const { exitCode, stdout, stderr, isCut } = await engine.runJob(spec, { input });
  if (exitCode !== 0) {
    throw new Failure(`A job on the engine's volumes failed (exit ${exitCode}).`, {
      output: stderr,
      next: "Check that the engine's disk has free space, then try again.",
    });
  }
  if (isCut) throw new Failure(`A job on the engine's volumes printed more than ${MAX_STDOUT_MIB} MiB.`);
  return stdout;
}
