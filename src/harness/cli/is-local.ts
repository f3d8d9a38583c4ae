import { existsSync, readdirSync } from "node:fs";
import { resolveHome } from "../../config/home.ts";
import { listBoxes } from "../../engine/boxes.ts";
import { locateEngine } from "../../engine/locate.ts";

/** Whether a command is about the plugin on this machine: by `--local`, or because the owner has never made a box. */
export async function isAboutPlugin(options: { box?: string; local?: boolean }): Promise<boolean> {
  if (options.local || options.box !== undefined) return options.local ?? false;
  const home = resolveHome(process.env);
  if (existsSync(home.boxes) && readdirSync(home.boxes).length > 0) return false;
  const { engine } = await locateEngine(home.engine);
  return !engine || (await listBoxes(engine)).length === 0;
}

export const LOCAL_HELP = "use the plugin on this machine instead of a box (the default if there is no box)";
