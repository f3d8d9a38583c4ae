import { gzipSync } from "node:zlib";
import { tarOf, Unreadable } from "../../engine/archive.ts";
import type { Engine } from "../../engine/client.ts";
import { type Installed, installedRecord } from "../../policy/installed.ts";
import { PATHS } from "../paths.ts";
import { mountsOf } from "../volumes.ts";
import { runScriptJob } from "./script-job.ts";
import { setupFiles } from "./setup-files.ts";

/** Reads a file of the set-up volume of a box that exists. The box's own container is never asked. */
export async function readSetupFile(engine: Engine, box: string, path: string): Promise<string | undefined> {
  const { warden } = engine.box(box);
  const container = await warden.state();
  try {
    if (container) return await warden.readFile(path);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
  }
  const image = container?.imageId ?? (await engine.images.list("walledbox"))[0];
  if (!image) return undefined;
  const mounts = mountsOf(box, { readOnly: ["setup"] });
  const script = '[ ! -e "$1" ] || cat "$1"';
  return (await runScriptJob(engine, { image, box, mounts, script, args: [path] })) || undefined;
}

/** What was last installed for a box, or undefined if its first start never got that far. */
export async function readInstalled(engine: Engine, box: string): Promise<Installed | undefined> {
  const text = await readSetupFile(engine, box, PATHS.installed);
  return text === undefined ? undefined : installedRecord.parse(text);
}

// Each file is swapped whole, and the record last, so that a write cut short is seen and done again.
const WRITE_SETUP = `
  new=${PATHS.setup}/.new
  rm -rf $new
  mkdir $new
  cd $new
  tar -xzmo
  for file in $(find . ! -type d ! -path .${PATHS.installed} | cut -c2-) ${PATHS.installed}; do
    mkdir -p "\${file%/*}"
    cp -P --preserve=mode --remove-destination ".$file" "$file.new"
    [ -L "$file.new" ] || sync "$file.new"
    mv -fT "$file.new" "$file"
  done
  rm -rf $new`;

export async function writeInstalled(engine: Engine, installed: Installed, wallsText: string): Promise<void> {
  const files = setupFiles(installed, wallsText).map((file) => ({ ...file, path: file.path.slice(1) }));
  await runScriptJob(engine, {
    image: installed.image,
    box: installed.name,
    mounts: mountsOf(installed.name, { writable: ["setup", "managed"] }),
    script: WRITE_SETUP,
    input: gzipSync(await tarOf(files)),
  });
}
