import type { Command } from "commander";
import type { BoxOptions } from "../../cli/options.ts";
import { textOnly } from "../../lib/commands.ts";
import { attach } from "./attach.ts";
import { openRunningBox } from "./open-box.ts";

export function define(command: Command): void {
  textOnly(command)
    .argument("<command...>", "the program and its arguments, run as root in /workspace")
    .usage("[options] -- <command...>")
    .passThroughOptions()
    .action(async (words: string[], options: BoxOptions) => {
      const { engine, box } = await openRunningBox(options, ["box"]);
      process.exitCode = await attach(engine, box.name, words);
    });
}
