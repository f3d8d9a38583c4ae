// While Podman exports a container it answers no other call about it, not even a kill, and lists no containers.
import type { Engine } from "../client.ts";

const interruptions = new WeakMap<Engine, AbortController>();

/** The signal for an export: the caller's own, and `interruptExports`. */
export function exportSignal(engine: Engine, signal?: AbortSignal): AbortSignal {
  const interruption = interruptions.get(engine) ?? new AbortController();
  interruptions.set(engine, interruption);
  return AbortSignal.any(signal ? [interruption.signal, signal] : [interruption.signal]);
}

/** Gives up this process's exports, where they would keep a wall waiting. */
export function interruptExports(engine: Engine): void {
  if (engine.name !== "Podman") return;
  interruptions.get(engine)?.abort();
  interruptions.delete(engine);
}
