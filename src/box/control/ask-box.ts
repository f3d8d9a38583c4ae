import type { Container } from "../../engine/container.ts";
import type { ExecSpec } from "../../engine/exec.ts";
import { withTimeout } from "../../lib/wait.ts";

/** Runs a command in a box that may be broken. Gives undefined if it cannot be run, or does not end in time. */
export function askBox(box: Container, spec: ExecSpec, withinMs: number) {
  // The signal alone is not enough: under a fork loop, even the start of a command hangs.
  return withTimeout(withinMs, box.exec(spec, { signal: AbortSignal.timeout(withinMs) })).catch(() => undefined);
}
