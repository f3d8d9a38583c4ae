import { json } from "node:stream/consumers";
import type { Command } from "commander";
import { withLock } from "../../lib/lock.ts";
import { loadBoxHarness } from "../hook/load.ts";
import { defineMemory } from "../memory/command.ts";
import { carryOutOnMemory, type MemoryRequest, memoryRequestSchema } from "../memory/operations.ts";

/** In memory, so that it can be made on a full disk. */
const LOCKS = "/run/walledbox-locks";

/** Several sessions run at once, and a change that rewrites a file would lose what another added meanwhile. */
async function carryOut(request: MemoryRequest) {
  const work = async () => carryOutOnMemory(loadBoxHarness(), request);
  return request.type === "read" ? work() : withLock(LOCKS, "memory", work);
}

export function define(command: Command): void {
  defineMemory(command, carryOut);
  // The owner's `walledbox memory` comes in here.
  command.command("call", { hidden: true }).action(async () => {
    const request = memoryRequestSchema.parse(await json(process.stdin));
    console.log(JSON.stringify(await carryOut(request)));
  });
}
