import type { Home } from "../config/home.ts";
import { withLock } from "../config/lock.ts";
import { interruption } from "./interruption.ts";
import { note } from "./output.ts";

/** Runs `work` while no other command on this machine is changing the box. */
export function withBoxLock<T>(home: Home, box: string, work: () => Promise<T>): Promise<T> {
  const onWait = (pid: number) => note(`Waiting for another walledbox (process ${pid}) that is working on "${box}"...`);
  return withLock(home.locks, `box ${box}`, work, { onWait, signal: interruption() });
}
