import { interruption } from "../../cli/interruption.ts";
import { note } from "../../cli/output.ts";
import type { Home } from "../../config/home.ts";
import { withLock } from "../../lib/lock.ts";

/** Runs `work` while no other command on this machine is changing the box. */
export function withBoxLock<T>(home: Home, box: string, work: () => Promise<T>): Promise<T> {
  const onWait = () => note(`Waiting for another walledbox that is working on "${box}"...`);
  return withLock(home.locks, `box ${box}`, work, { onWait, signal: interruption() });
}
