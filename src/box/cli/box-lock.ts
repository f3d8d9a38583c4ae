import { interruption } from "../../cli/interruption.ts";
import { note } from "../../cli/output.ts";
import type { Home } from "../../config/home.ts";
import { readLockPurpose, withLock } from "../../lib/lock.ts";
import { ACTIVITIES, type Activity } from "../activity.ts";
import { type Aftermath, explainIfCutShort } from "./cut-short.ts";

const keyOf = (box: string) => `box ${box}`;

/** Runs `work` while no other command on this machine is changing the box. */
export function withBoxLock<T>(home: Home, box: string, work: () => Promise<T>, activity?: Activity): Promise<T> {
  const onWait = () => note(`Waiting for another walledbox that is working on "${box}"...`);
  return withLock(home.locks, keyOf(box), work, { onWait, signal: interruption(), purpose: activity });
}

/** What a command on this machine is doing to the box right now. */
export function readLockActivity(home: Home, box: string): Activity | undefined {
  const purpose = readLockPurpose(home.locks, keyOf(box));
  return ACTIVITIES.find((activity) => activity === purpose);
}

/** The frame of a long command: it has the box to itself, shows in `status`, and explains itself if it is cut short. */
export function runLongCommand<T>(command: Aftermath & { home: Home; activity?: Activity }, work: () => Promise<T>) {
  return explainIfCutShort(command, () => withBoxLock(command.home, command.box, work, command.activity));
}
