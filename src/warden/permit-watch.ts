import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Engine } from "../engine/client.ts";
import type { Journal } from "../journal/journal.ts";
import { endContainers } from "../launch/end-containers.ts";
import { messageOf } from "../messages/failure.ts";
import type { Installed } from "../walls/installed.ts";
import { boxFilter, LABELS } from "../walls/names.ts";
import { PATHS } from "../walls/paths.ts";

const LOOK_EVERY_MS = 1000;

export const hasPermit = () => existsSync(PATHS.permitFile);

/**
 * Ends the box, and then this warden, once the permit is gone. That finishes a `kill` which could not reach the engine.
 * A container that the engine was asked to end is not restarted by it.
 */
export function watchPermit(engine: Engine, installed: () => Promise<Installed>, journal: Journal): void {
  async function watch(): Promise<void> {
    const box = boxFilter((await installed()).name);
    while (hasPermit()) await sleep(LOOK_EVERY_MS);
    journal.record({ type: "note", topic: "kill", text: "The kill switch is on, so the warden ends the box." });
    await endContainers(engine, box, (labels) => labels[LABELS.role] !== "warden");
    await endContainers(engine, box);
  }
  watch().catch((error) => {
    console.error(`The box could not be ended: ${messageOf(error)}`);
    process.exit(1);
  });
}
