import type { Command } from "commander";
import { boxOutput } from "../../box/cli/box-output.ts";
import { commandFor, openRunningBox } from "../../box/cli/open-box.ts";
import { PATHS } from "../../box/paths.ts";
import { Failure } from "../../lib/failure.ts";
import { tryParseJson } from "../../lib/lines.ts";
import { pluginFolder } from "../../lib/package-files.ts";
import { readLocalHarness } from "../local.ts";
import { defineMemory } from "../memory/command.ts";
import { carryOutOnMemory, MAX_MEMORY_BYTES, memoryAnswerSchema } from "../memory/operations.ts";
import { isAboutPlugin, LOCAL_HELP } from "./is-local.ts";

export function define(command: Command): void {
  defineMemory(command, async (request, options) => {
    if (await isAboutPlugin(options))
      return carryOutOnMemory(readLocalHarness(pluginFolder(), process.env).harness, request);
    const { engine, box } = await openRunningBox(options, ["box"]);
    const call = [`${PATHS.bin}/walledbox`, "memory", "call"];
    const input = JSON.stringify(request);
    const text = await boxOutput(engine, box.name, call, { input, maxBytes: MAX_MEMORY_BYTES });
    const answer = memoryAnswerSchema.safeParse(tryParseJson(text)).data;
    if (!answer)
      throw new Failure("The box's answer cannot be read.", { next: `Run ${commandFor(box.name, "start")}.` });
    return answer;
  });
  for (const inner of command.commands) inner.option("--local", LOCAL_HELP);
}
