import { createReadStream } from "node:fs";
import type { AgentId } from "../../agents/settings.ts";
import { runLongCommand } from "../../box/cli/box-lock.ts";
import { commandFor } from "../../box/cli/open-box.ts";
import { refuseMissingWalls } from "../../box/cli/open-host.ts";
import { runSteps } from "../../box/cli/run-steps.ts";
import type { Host } from "../../box/control/host.ts";
import { readInstalled } from "../../box/control/installed.ts";
import { installedFrom, launchSteps } from "../../box/control/launch.ts";
import { runScriptJob } from "../../box/control/script-job.ts";
import { PATHS } from "../../box/paths.ts";
import type { Step } from "../../box/step-graph.ts";
import { makeMounts } from "../../box/volumes.ts";
import {
  type BoxFiles,
  boxFolder,
  defaultWalls,
  readBoxFiles,
  refuseImpossibleLimits,
  saveIfMissing,
  settingsFile,
  wallsFile,
} from "../../config/box-files.ts";
import type { Settings } from "../../config/settings.ts";
import { listBoxes } from "../../engine/boxes.ts";
import { rememberBox } from "../../fleet/last-seen.ts";
import { knownHost } from "../../kill/control/known-engines.ts";
import { Failure } from "../../lib/failure.ts";
import type { Walls } from "../../policy/schema.ts";
import { runTask } from "../control/run-task.ts";
import { askRecoveryLocked } from "./ask-recovery.ts";

type NewBox = {
  name: string;
  snapshot: string;
  /** The box that has the snapshot, or the archive. */
  origin: { box: string } | { archive: string };
  /** These two apply unless the owner has written the new box's files. Walls never come from an archive. */
  walls?: Walls;
  settings: Settings;
  /** Agents to fetch besides those that box.toml names. */
  alsoAgents?: AgentId[];
};

/** A box that an interrupted run of the same command left is not in the way. */
async function refuseFilledBox({ engine, home }: Host, name: string): Promise<void> {
  const box = (await listBoxes(engine)).find((each) => each.name === name);
  const installed = box && (await readInstalled(engine, name));
  if (!installed) return;
  const job = { image: installed.image, box: name, mounts: makeMounts(name, { readOnly: ["journal"] }) };
  const isFilled = async () =>
    (await runScriptJob(engine, { ...job, script: '[ ! -e "$1" ] || echo yes', args: [PATHS.filledMark] })) !== "";
  if (box.parts.warden === "missing" && !(await isFilled())) return;
  throw new Failure(`The box "${name}" exists already, with its files in ${boxFolder(home, name)}.`, {
    next: `Choose another name, or remove that box with ${commandFor(name, "destroy")}. If an interrupted run of this command made it, finish it with ${commandFor(name, "start")}.`,
  });
}

/** Makes a box whose files are a snapshot's, and starts it. */
export function startFromSnapshot(host: Host, { name, snapshot, origin, alsoAgents, ...given }: NewBox) {
  const { engine, home } = host;
  let isFilled = false;
  const left = () =>
    `The box "${name}" ${isFilled ? "has its files, but may not be up yet" : "is only partly created"}.`;
  const typed = process.argv.slice(2);
  const again = () =>
    isFilled ? ["start"] : "box" in origin ? ["restore", snapshot, "--as", name, "--box", origin.box] : typed;
  return runLongCommand({ engine, home, box: name, activity: "restoring", left, again }, async () => {
    await refuseFilledBox(host, name);
    const folder = boxFolder(home, name);
    const own = readBoxFiles(folder);
    const files: BoxFiles = {
      walls: own.walls ?? wallsFile(folder, given.walls ?? defaultWalls(home, host.facts)),
      settings: own.settings ?? settingsFile(folder, given.settings),
    };
    refuseImpossibleLimits(files.walls, host.facts);
    rememberBox(home, knownHost(engine.endpoint), { name, source: "" });
    saveIfMissing(files.walls);
    saveIfMissing(files.settings);
    refuseMissingWalls(host, { walls: files.walls.value, path: files.walls.path });
    const installed = installedFrom(host, name, files);

    const fill: Step["run"] = async ({ onOutput, signal }) => {
      const progress = (text: string) => onOutput(`${text}\n`);
      if ("archive" in origin) {
        progress("Reading the archive");
        const options = { input: createReadStream(origin.archive), signal };
        await runTask({ engine, installed, progress }, { type: "take-archive" }, options);
      }
      const request = { type: "adopt", snapshot, from: "box" in origin ? origin.box : name } as const;
      await askRecoveryLocked({ engine, home, box: { name } }, request, progress);
      isFilled = true;
      return undefined;
    };
    const launch = { installed, wallsText: files.walls.text, previous: undefined, source: "", alsoAgents };
    const step = { id: "snapshot", title: `Unpack the snapshot ${snapshot}`, needs: ["walls"], run: fill };
    const steps = await runSteps(
      launchSteps(host, launch, [step]).filter(
        ({ id }) => !["repository", "toolchains", "compose", "commands"].includes(id),
      ),
    );
    return { name, state: "running", wallsFile: files.walls.path, steps };
  });
}
