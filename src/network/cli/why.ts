import type { Command } from "commander";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { describeWhy } from "../why-answer.ts";
import { askWhy } from "./ask-why.ts";

export function define(command: Command): void {
  command
    .argument("<target>", "a host, host:port, URL or address (nothing connects to it), or task-budget or task-waiting")
    .action(async (target: string, options: BoxOptions) => {
      const { answer, source } = await askWhy(target, options);
      if (options.json) return sayJson(answer);
      say(describeWhy(answer));
      if (source) note(source);
    });
}
