import type { Command } from "commander";
import { describeWhy } from "../../messages/why-answer.ts";
import { askWhy } from "../net/ask-why.ts";
import type { BoxOptions } from "../options.ts";
import { note, say, sayJson } from "../output.ts";

export function define(command: Command): void {
  command
    .argument("<target>", "a host, host:port, URL or address; nothing connects to it")
    .option("--json", "print JSON")
    .action(async (target: string, options: BoxOptions) => {
      const { answer, source } = await askWhy(target, options);
      if (options.json) return sayJson(answer);
      say(describeWhy(answer));
      if (source) note(source);
    });
}
