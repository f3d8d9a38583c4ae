import { rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { boxFolder } from "../../config/box-files.ts";
import { removeBox } from "../../launch/take-down.ts";
import { Failure } from "../../messages/failure.ts";
import { answerTo, canAsk } from "../ask.ts";
import { withBoxLock } from "../box-lock.ts";
import { checkedBoxName } from "../choose-box.ts";
import { commandFor, openBox } from "../open-box.ts";
import { sendLastBeat } from "../heartbeat/last-beat.ts";
import type { BoxOptions } from "../options.ts";
import { say, sayJson } from "../output.ts";

const LOSSES =
  "its copy of the repository with all that is not pushed, the agent's memory, its databases and installed packages, " +
  "its logs, and its walls.toml and box.toml";

/** Anything else that the owner keeps in the folder stays. */
function removeConfig(folder: string): void {
  for (const name of ["walls.toml", "box.toml"]) rmSync(join(folder, name), { force: true });
  try {
    rmdirSync(folder);
  } catch {}
}

async function destroy(options: BoxOptions): Promise<void> {
  const { engine, home, box } = await openBox(options);
  if (!options.yes) {
    const warning = `Destroying "${box.name}" deletes ${LOSSES}.`;
    if (!canAsk())
      throw new Failure(warning, { next: `If you are sure, run ${commandFor(box.name, "destroy --yes")}.` });
    const answer = await answerTo(`${warning}\nType the box's name to go on.`);
    if (answer?.trim().normalize("NFC") !== box.name) throw new Failure("Nothing was destroyed.");
  }
  // The name comes from a label, and is about to be part of a path.
  const folder = boxFolder(home, checkedBoxName(box.name));
  await sendLastBeat(engine, box);
  await withBoxLock(home, box.name, () => removeBox(engine, box.name));
  removeConfig(folder);
  if (options.json) sayJson({ name: box.name, state: "destroyed" });
  else say(`The box "${box.name}" is destroyed.`);
}

export function define(command: Command): void {
  command.option("-y, --yes", "do not ask").option("--json", "print JSON").action(destroy);
}
