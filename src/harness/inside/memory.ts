import { json } from "node:stream/consumers";
import type { Command } from "commander";
import { loadBoxHarness } from "../hook/load.ts";
import { defineMemory } from "../memory/command.ts";
import { carryOutOnMemory, memoryRequestSchema } from "../memory/operations.ts";
export function define(command: Command): void {
  defineMemory(command, async (request) => carryOutOnMemory(loadBoxHarness(), request));
  // The owner's `walledbox memory` comes in here.
  command.command("call", { hidden: true }).action(async () => {
    const request = memoryRequestSchema.parse(await json(process.stdin));
    console.log(JSON.stringify(carryOutOnMemory(loadBoxHarness(), request)));
  });
}
