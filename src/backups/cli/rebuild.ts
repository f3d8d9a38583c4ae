import type { Command } from "commander";
import { CHANGES } from "../../box/activity.ts";
import { runLongCommand } from "../../box/cli/box-lock.ts";
import { peekAtWarden } from "../../box/cli/box-state.ts";
import { commandFor, openBox } from "../../box/cli/open-box.ts";
import { openHostOfBox } from "../../box/cli/open-host.ts";
import { runSteps } from "../../box/cli/run-steps.ts";
import { launchSteps, surroundings } from "../../box/control/launch.ts";
import { agrees, canAsk } from "../../cli/ask.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { boxFolder, readBoxFiles } from "../../config/box-files.ts";
import { installedFiles, requireInForce } from "../../config/cli/installed-files.ts";
import { listPackages } from "../../config/stacks.ts";
import { rebuildImage } from "../../devcontainer/cli/rebuild-image.ts";
import { Failure } from "../../lib/failure.ts";
import { onUpdatedImage, updateAdvice, updateStep } from "../../updates/control/update-step.ts";
import { rebuiltSchema } from "../protocol.ts";
import type { Snapshot } from "../snapshot.ts";
import { askRecoveryLocked } from "./ask-recovery.ts";
import { describeEarlierUndos } from "./earlier-undos.ts";
import { readSnapshots } from "./records.ts";

async function rebuild(options: BoxOptions & { devcontainer?: boolean }): Promise<void> {
  const opened = await openBox(options);
  const { engine, home, box } = opened;
  const own = readBoxFiles(boxFolder(home, box.name));
  const question = `Reinstall the system of "${box.name}"? The box is stopped and saved first, and keeps its data.`;
  // It can be undone, so a script is not made to say --yes.
  if (canAsk() && !(await agrees(question, options.yes))) throw new Failure("Nothing was rebuilt.");
  const host = await openHostOfBox({ box: box.name });

  const updateFailures: string[] = [];
  let left = "The box still has its old system.";
  let snapshots: Snapshot[] = [];
  let isJoining = false;
  async function prepareWarden(): Promise<void> {
    const previous = await requireInForce(engine, box.name);
    const file = own.settings ?? installedFiles(home, previous).settings;
    const target = { source: box.source, installed: previous.installed, settings: file };
    const settings = options.devcontainer ? await rebuildImage(host, target, options.yes) : file.value;
    const wanted = {
      ...previous.installed,
      packages: listPackages(settings),
      project: { ...previous.installed.project, image: settings.project.image },
    };
    const installed = { ...wanted, addedPackages: [], ...surroundings(host, wanted) };
    const updates = updateStep(host, installed, { onFailure: (text) => updateFailures.push(text) });
    const launch = { installed, wallsText: previous.wallsText, previous, source: box.source };
    const steps = launchSteps(host, launch, [updates]).map((step) =>
      step.id === "warden" ? onUpdatedImage(host, installed, step) : step,
    );
    // Only as far as the warden: the old system may be too wrecked to come up.
    await runSteps(steps.slice(0, steps.findIndex(({ id }) => id === "warden") + 1));
  }
  const command = { engine, home, box: box.name, activity: "rebuilding", left: () => left } as const;
  const rebuilt = await runLongCommand(command, async () => {
    // New updates would replace the warden, and so end the rebuild that this command is to join.
    const doing = (await peekAtWarden(engine, box))?.recovery.doing;
    isJoining = doing === CHANGES.rebuild || doing === CHANGES.resumeRebuild;
    if (!isJoining) await prepareWarden();
    snapshots = await readSnapshots(opened);
    left = "If the new system was ready, the warden finishes the rebuild. Otherwise the box keeps its old one.";
    return rebuiltSchema.parse(await askRecoveryLocked(opened, { type: "rebuild" }));
  });

  const { undo, packages, leftBehind, missingPackages } = rebuilt;
  // Only the command that began the rebuild saw how its updates went.
  const updated = isJoining ? null : updateFailures.length === 0;
  if (options.json) sayJson({ name: box.name, ...rebuilt, updated, updateFailures });
  else {
    const outcome = updated ? ", with the current security updates" : ", but it may lack security updates";
    const updates = updated === null ? "" : outcome;
    say(
      `The box "${box.name}" has a fresh system${updates}. To undo this, run ${commandFor(box.name, `restore ${undo}`)}.`,
    );
    for (const line of describeEarlierUndos(box.name, snapshots, "rebuild", undo)) say(line);
    if (packages.length > 0) say(`Reinstalled: ${packages.join(", ")}.`);
    if (leftBehind.length > 0) {
      say(`Not carried over: ${leftBehind.join(", ")}.`);
      say(`Bring one back with ${commandFor(box.name, `restore ${undo} --path PATH`)}.`);
    }
  }
  for (const text of updateFailures) note(`Warning: ${text} ${updateAdvice(commandFor(box.name, "rebuild"))}`);
  if (missingPackages.length > 0) {
    throw new Failure(`The system is rebuilt, but apt could not install: ${missingPackages.join(", ")}.`, {
      next: `Install them in ${commandFor(box.name, "shell")}.`,
    });
  }
}

export function define(command: Command): void {
  command
    .option("--devcontainer", "first build the image of the checkout's devcontainer.json again")
    .option("-y, --yes", "do not ask for confirmation")
    .action(rebuild);
}
