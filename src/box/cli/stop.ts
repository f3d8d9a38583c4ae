import type { Command } from "commander";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { sendLastBeat } from "../../heartbeat/cli/last-beat.ts";
import { stopBox } from "../control/take-down.ts";
import { runLongCommand } from "./box-lock.ts";
import { openBox } from "./open-box.ts";

export function define(command: Command): void {
  command.action(async (options: BoxOptions) => {
    const { engine, home, box } = await openBox(options);
    const waiting = setTimeout(() => note("Waiting for the box and its services to stop..."), 5000).unref();
    const left = "The box may still be running, or come back with the engine.";
    await runLongCommand({ engine, home, box: box.name, activity: "stopping", left }, async () => {
      await sendLastBeat(engine, box);
      await stopBox(engine, box.name, note);
    });
    clearTimeout(waiting);
    if (options.json) sayJson({ name: box.name, state: "stopped" });
    else say(`The box "${box.name}" is stopped. Its files are kept.`);
  });
}
