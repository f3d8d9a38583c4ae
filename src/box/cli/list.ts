import type { Command } from "commander";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson, sayTable } from "../../cli/output.ts";
import { listBoxes } from "../../engine/boxes.ts";
import { isKilled, KILLED_NOTICE } from "../../kill/control/permit.ts";
import { listedStateOf, peekAtWarden } from "./box-state.ts";
import { openEngine } from "./open-box.ts";

export function define(command: Command): void {
  command.action(async (options: BoxOptions) => {
    const { engine, home } = await openEngine();
    const killed = isKilled(home);
    const boxes = await Promise.all(
      (await listBoxes(engine)).map(async (box) => {
        return {
          name: box.name,
          state: listedStateOf({ home, box }, await peekAtWarden(engine, box)),
          source: box.source,
        };
      }),
    );
    if (options.json) sayJson({ boxes, killed });
    else if (boxes.length === 0) say("There is no box yet. Create one with `walledbox start --repo PATH`.");
    else sayTable([["BOX", "STATE", "REPOSITORY"], ...boxes.map(({ name, state, source }) => [name, state, source])]);
    if (killed && !options.json) say(KILLED_NOTICE);
  });
}
