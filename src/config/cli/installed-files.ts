import { join } from "node:path";
import { commandFor } from "../../box/cli/open-box.ts";
import { readInstalled, readSetupFile } from "../../box/control/installed.ts";
import type { Launch } from "../../box/control/launch.ts";
import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import type { Installed } from "../../policy/installed.ts";
import { CONFIG_FORMAT } from "../../policy/schema.ts";
import { type BoxFiles, boxFolder, settingsFile } from "../box-files.ts";
import type { Home } from "../home.ts";
import type { Settings } from "../settings.ts";

/** A box's settings and walls, as they are stored on the engine. */
export type Configuration = NonNullable<Launch["previous"]>;

export async function readInForce(engine: Engine, box: string): Promise<Configuration | undefined> {
  const [installed, wallsText = ""] = await Promise.all([
    readInstalled(engine, box),
    readSetupFile(engine, box, PATHS.wallsCopy),
  ]);
  return installed && { installed, wallsText };
}

function refusePartlyCreated(box: string): never {
  throw new Failure(`The box "${box}" was only partly created.`, { next: `Run ${commandFor(box, "start")}.` });
}

export async function requireInForce(engine: Engine, box: string): Promise<Configuration> {
  return (await readInForce(engine, box)) ?? refusePartlyCreated(box);
}

export async function requireInstalled(engine: Engine, box: string): Promise<Installed> {
  return (await readInstalled(engine, box)) ?? refusePartlyCreated(box);
}

/** The box.toml that a record was made from. */
export function extractSettings(installed: Installed): Settings {
  const { agent, model, agents, packages, addedPackages, project, toolchains, git, tasks, harness } = installed;
  return {
    format: CONFIG_FORMAT,
    agent,
    model,
    agents,
    packages: [...packages, ...addedPackages],
    project,
    toolchains,
    git,
    tasks,
    harness: harness.settings,
  };
}

/** The owner's files as they were when they were installed, for when they have been lost. */
export function installedFiles(home: Home, { installed, wallsText }: Configuration): BoxFiles {
  const folder = boxFolder(home, installed.name);
  return {
    walls: { path: join(folder, "walls.toml"), text: wallsText, value: installed.walls },
    settings: settingsFile(folder, extractSettings(installed)),
  };
}
