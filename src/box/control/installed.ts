import { gzipSync } from "node:zlib";
import { packFiles, Unreadable } from "../../engine/archive.ts";
import type { Engine } from "../../engine/client.ts";
import { type Installed, installedRecord } from "../../policy/installed.ts";
import { partName } from "../names.ts";
import { PATHS } from "../paths.ts";
import { makeMounts } from "../volumes.ts";
import { runScriptJob } from "./script-job.ts";
import { setupFiles } from "./setup-files.ts";
import writeSetup from "./write-setup.sh?raw";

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
  // The engine would make a missing volume for the job, without the labels by which `destroy` finds it.
  const hasVolume = (await engine.box(box).volumes()).some(({ name }) => name === partName(box, "setup"));
  if (!image || !hasVolume) return undefined;
  const mounts = makeMounts(box, { readOnly: ["setup"] });
  const script = '[ ! -e "$1" ] || cat "$1"';
  return (await runScriptJob(engine, { image, box, mounts, script, args: [path] })) || undefined;
}

/** What was last installed for a box, or undefined if its first start never got that far. */
export async function readInstalled(engine: Engine, box: string): Promise<Installed | undefined> {
  const text = await readSetupFile(engine, box, PATHS.installed);
  return text === undefined ? undefined : installedRecord.parse(text);
}

export async function writeInstalled(engine: Engine, installed: Installed, wallsText: string): Promise<void> {
  const image = installed.boxImage === undefined ? undefined : await engine.images.inspect(installed.boxImage);
  const files = setupFiles(installed, wallsText, image?.searchPath).map((file) => ({
    ...file,
    path: file.path.slice(1),
  }));
  await runScriptJob(engine, {
    image: installed.image,
    box: installed.name,
    mounts: makeMounts(installed.name, { writable: ["setup", "managed"] }),
    script: writeSetup,
    args: [`${PATHS.setup}/.new`, PATHS.installed],
    input: gzipSync(await packFiles(files)),
  });
}
