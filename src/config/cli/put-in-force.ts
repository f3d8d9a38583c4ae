import { commandFor, type OpenBox } from "../../box/cli/open-box.ts";
import { refuseMissingWalls } from "../../box/cli/open-host.ts";
import { runSteps } from "../../box/cli/run-steps.ts";
import { hasEngineStopped } from "../../box/control/engine-stopped.ts";
import type { Host } from "../../box/control/host.ts";
import { writeInstalled } from "../../box/control/installed.ts";
import { installedFrom, type Launch, launchSteps, surroundings } from "../../box/control/launch.ts";
import { serializeFailure } from "../../box/step-event.ts";
import { quickCheck } from "../../check/control/quick/quick-check.ts";
import { failedChecks } from "../../check/result.ts";
import { wasInterrupted } from "../../cli/interruption.ts";
import { note, reportError } from "../../cli/output.ts";
import type { Box } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import type { Installed } from "../../policy/installed.ts";
import { type BoxFiles, refuseImpossibleLimits } from "../box-files.ts";
import { listWallChanges } from "./changes.ts";
import type { Configuration } from "./installed-files.ts";
import { unfinishedApply } from "./unfinished-apply.ts";

/** The record that `files` make. Walls that this engine cannot give are refused. */
export async function planInstall({ engine, home, box }: OpenBox, files: BoxFiles, previous?: Installed) {
  const host = { engine, home, facts: await engine.facts(), mayInstall: false };
  refuseImpossibleLimits(files.walls, host.facts);
  refuseMissingWalls(host, { walls: files.walls.value, path: files.walls.path });
  return { host, installed: installedFrom(host, box.name, files, previous) };
}

/** A stopped box stays stopped, and gets what was installed when it starts. */
async function put(host: Host, box: Box, launch: Launch): Promise<void> {
  const steps = launchSteps(host, launch);
  await runSteps(box.state === "stopped" ? steps.slice(0, steps.findIndex(({ id }) => id === "walls") + 1) : steps);
}

async function refuseDrift(engine: Engine, installed: Installed): Promise<void> {
  note("Checking the walls...");
  const failed = failedChecks(await quickCheck(engine, installed));
  if (failed.length === 0) return;
  const output = failed.map(({ name, detail }) => `expected that ${name}, but ${detail}`).join("\n");
  throw new Failure("The quick check failed.", { output });
}

/** For a box whose record is damaged, which has nothing to go back to. */
export async function putWithoutPrevious(host: Host, box: Box, next: Configuration): Promise<void> {
  await put(host, box, { ...next, previous: undefined, source: box.source });
  if (box.state !== "stopped") await refuseDrift(host.engine, next.installed);
}

/** Puts `next` in force. If new walls do not come up, or do not pass the quick check, the old ones are put back. */
export async function applyInstalled(
  host: Host,
  box: Box,
  previous: Configuration,
  next: Configuration,
): Promise<void> {
  const { source } = box;
  const hasNewWalls = listWallChanges(previous.installed, next.installed).length > 0;
  try {
    await put(host, box, { ...next, previous, source });
    if (hasNewWalls && box.state !== "stopped") await refuseDrift(host.engine, next.installed);
  } catch (error) {
    // Neither says anything about the new walls. Repeating the command checks them.
    if (wasInterrupted() || (await hasEngineStopped(host.engine))) throw error;
    note("Restoring the previous configuration...");
    // Written first and alone, so that they are back even if the box will not come up with them either.
    const old = { ...previous.installed, ...surroundings(host, previous.installed) };
    await writeInstalled(host.engine, old, previous.wallsText);
    unfinishedApply(host.home, box.name).end();
    await put(host, box, { installed: old, wallsText: previous.wallsText, previous: next, source }).catch(reportError);
    const { cause, output, next: advice } = serializeFailure(error);
    throw new Failure(`The new ${hasNewWalls ? "walls" : "settings"} were rolled back. ${cause}`, {
      output,
      next:
        advice ?? `Fix the cause and apply again. ${commandFor(box.name, "check --quick")} verifies the current walls.`,
    });
  }
}
