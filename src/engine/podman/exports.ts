// While Podman exports a container it answers no other call about it, not even a kill, and lists no containers.
import type { Api } from "../api.ts";

const interruptions = new WeakMap<Api, AbortController>();

/** The signal for an export: the caller's own, and `interruptExports`. */
export function exportSignal(api: Api, signal?: AbortSignal): AbortSignal {
  const interruption = interruptions.get(api) ?? new AbortController();
  interruptions.set(api, interruption);
  return AbortSignal.any(signal ? [interruption.signal, signal] : [interruption.signal]);
}

/** Gives up this process's exports, where they would keep a wall waiting. */
export function interruptExports(api: Api): void {
  if (api.name !== "Podman") return;
  interruptions.get(api)?.abort();
  interruptions.delete(api);
}
