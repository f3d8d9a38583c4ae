import { within } from "../../box/control/timeouts.ts";
import { BOX_ENVIRONMENT } from "../../box/environment.ts";
import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import type { RunInBox } from "../protocol.ts";

const NEXT =
  "If objects are missing and your checkout is a partial clone, push from a full clone. Otherwise look at the repository with `walledbox shell`, and push again.";

/** A script ends when the owner interrupts it, or else after a time, since nobody may be there to do that. */
export function runInBox(
  engine: Engine,
  box: string,
  until: { signal: AbortSignal } | { timeoutMs: number },
): RunInBox {
  return async (script, args, input) => {
    const spec = { command: ["sh", "-euc", script, "push", ...args], env: BOX_ENVIRONMENT, cwd: PATHS.workspace };
    const signal = "signal" in until ? until.signal : AbortSignal.timeout(until.timeoutMs);
    const running = engine.box(box).exec(spec, { input, signal });
    const { exitCode, stdout, stderr, isCut } = await ("signal" in until ? running : within(until.timeoutMs, running));
    if (exitCode === 0 && !isCut) return stdout;
    throw new Failure("The box's repository did not take the push.", { output: shortened(stderr, 2000), next: NEXT });
  };
}
