import { join } from "node:path";
import { type BoxFiles, boxFolder, settingsFile } from "../config/box-files.ts";
import type { Home } from "../config/home.ts";
import type { Engine } from "../engine/client.ts";
import { readInstalled, readSetupFile } from "../launch/installed.ts";
import type { Launch } from "../launch/launch.ts";
import { PATHS } from "../walls/paths.ts";

type Previous = NonNullable<Launch["previous"]>;

export async function readPrevious(engine: Engine, box: string): Promise<Previous | undefined> {
  const [installed, wallsText = ""] = await Promise.all([
    readInstalled(engine, box),
    readSetupFile(engine, box, PATHS.wallsCopy),
  ]);
  return installed && { installed, wallsText };
}

/** The owner's files as they were when they were installed, for when they have been lost. */
export function installedFiles(home: Home, { installed, wallsText }: Previous): BoxFiles {
  const folder = boxFolder(home, installed.name);
  return {
    walls: { path: join(folder, "walls.toml"), text: wallsText, value: installed.walls },
    settings: settingsFile(folder, {
      format: installed.format,
      model: installed.model,
      packages: installed.packages,
      harness: installed.harness.settings,
    }),
  };
}
