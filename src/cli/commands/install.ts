import type { Command } from "commander";
import { boxFolder, readBoxFiles, refuseImpossibleLimits, saveIfMissing } from "../../config/box-files.ts";
import { homeOf } from "../../config/home.ts";
import { engineFacts } from "../../engine/facts.ts";
import { installedFrom, launchSteps } from "../../launch/launch.ts";
import { Failure } from "../../messages/failure.ts";
import { changesBetween } from "../../walls/changes.ts";
import { withBoxLock } from "../box-lock.ts";
import { checkedBoxName } from "../choose-box.ts";
import { installedFiles, readPrevious } from "../installed-files.ts";
import { commandFor, openBox } from "../open-box.ts";
import { refuseMissingWalls } from "../open-site.ts";
import type { BoxOptions } from "../options.ts";
import { note, say, sayJson } from "../output.ts";
import { runSteps } from "../run-steps.ts";

async function install(options: BoxOptions): Promise<void> {
  // A wrong file is named even when no engine answers.
  if (options.box !== undefined) readBoxFiles(boxFolder(homeOf(process.env), checkedBoxName(options.box)));
  const { engine, home, box } = await openBox(options);
  const site = { engine, home, facts: await engineFacts(engine), mayInstall: false };

  await withBoxLock(home, box.name, async () => {
    const own = readBoxFiles(boxFolder(home, box.name));
    const previous = await readPrevious(engine, box.name);
    if (!previous)
      throw new Failure(`The box "${box.name}" is only partly made.`, {
        next: `Run ${commandFor(box.name, "start")}.`,
      });
    const fallback = installedFiles(home, previous);
    const files = { walls: own.walls ?? fallback.walls, settings: own.settings ?? fallback.settings };
    refuseImpossibleLimits(files.walls, site.facts);
    refuseMissingWalls(site, { walls: files.walls.value, path: files.walls.path });
    const installed = installedFrom(site, box.name, files, previous.installed);
    saveIfMissing(files.walls);
    saveIfMissing(files.settings);

    const launch = { installed, wallsText: files.walls.text, previous, source: box.source };
    // A stopped box stays stopped, and gets the new walls when it starts.
    const steps = launchSteps(site, launch);
    await runSteps(box.state === "stopped" ? steps.slice(0, steps.findIndex(({ id }) => id === "walls") + 1) : steps);

    const changes = [
      ...changesBetween(previous.installed.walls, installed.walls),
      ...changesBetween(previous.installed.model, installed.model, "model"),
    ];
    if (changesBetween(installed.packages, files.settings.value.packages).length > 0) {
      note(`box.toml's packages are part of the image. Apply them with ${commandFor(box.name, "rebuild")}.`);
    }
    if (options.json) return sayJson({ name: box.name, changes });
    for (const { key, from, to } of changes) say(`${key}: ${JSON.stringify(from)} -> ${JSON.stringify(to)}`);
    say(`Installed ${files.walls.path}${changes.length === 0 ? ", with no setting changed" : ""}.`);
  });
}

export function define(command: Command): void {
  command.option("-y, --yes", "do not ask").option("--json", "print JSON").action(install);
}
