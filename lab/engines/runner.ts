import type { Machine } from "../layout.ts";

/** Starts and stops one kind of engine, on a machine that is up. Both do nothing if it is so already. */
export type Runner = {
  isRunning(machine: Machine): boolean;
  /** Starts it as a boot does, and waits until it answers. */
  start(machine: Machine): Promise<void>;
  /** Ends it and its containers as a shutdown does. */
  stop(machine: Machine): Promise<void>;
};
