import type { Command } from "commander";
import { pluginFolder } from "../../config/package-files.ts";
import { readLocalHarness } from "../../harness/local.ts";
import { defineMemory } from "../../harness/memory/command.ts";
import { carryOutOnMemory, MAX_MEMORY_BYTES, memoryAnswerSchema } from "../../harness/memory/operations.ts";
import { Failure } from "../../messages/failure.ts";
import { jsonOf } from "../../messages/lines.ts";
import { PATHS } from "../../walls/paths.ts";
import { boxOutput } from "../box-output.ts";
import { isAboutPlugin, LOCAL_HELP } from "../harness/is-local.ts";
import { commandFor, openRunningBox } from "../open-box.ts";

export function define(command: Command): void {
  defineMemory(command, async (request, options) => {
    if (await isAboutPlugin(options))
      return carryOutOnMemory(readLocalHarness(pluginFolder(), process.env).harness, request);
    const { engine, box } = await openRunningBox(options, ["box"]);
    const call = [`${PATHS.bin}/walledbox`, "memory", "call"];
    const text = await boxOutput(engine, box.name, call, {
      input: JSON.stringify(request),
      maxBytes: MAX_MEMORY_BYTES,
    });
    const answer = memoryAnswerSchema.safeParse(jsonOf(text)).data;
    if (!answer)
      throw new Failure("The box's answer cannot be read.", { next: `Run ${commandFor(box.name, "start")}.` });
    return answer;
  });
  for (const inner of command.commands) inner.option("--local", LOCAL_HELP);
}
