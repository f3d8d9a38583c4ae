import type { HarnessBundle, SetupFile } from "../agents/agent.ts";
import { PATHS } from "../box/paths.ts";
import { pluginFolder } from "../lib/package-files.ts";
import { assembleFiles, readOwnHarness, readyHarness } from "./assemble.ts";
import { type HarnessFiles, harnessHash, readHarnessFolder } from "./folder.ts";
import { IN_BOX } from "./places.ts";
import type { ReadyHarness } from "./ready.ts";
import type { HarnessSettings, InstalledHarness } from "./settings.ts";

export function builtInFiles(): HarnessFiles {
  return readHarnessFolder(pluginFolder());
}

export function readyForBox(harness: InstalledHarness): ReadyHarness {
  const { memoryFolder, stateFolder } = IN_BOX;
  return readyHarness(harness, builtInFiles(), { consent: "standing", memoryFolder, stateFolder });
}

/** Reads and checks the files that `[harness]` names. */
export function harnessToInstall(settings: HarnessSettings, settingsPath: string): InstalledHarness {
  const harness = readOwnHarness(settings, settingsPath);
  readyForBox(harness);
  return harness;
}

/** Undefined for a harness that is switched off. */
export function hashOfInstalled(harness: InstalledHarness): string | undefined {
  return harness.settings.enabled ? harnessHash(assembleFiles(harness, builtInFiles())) : undefined;
}

/** The record that a box's hooks read, and the files for its agent unless the harness is switched off. */
export function harnessSetup(harness: InstalledHarness): { record: SetupFile; bundle?: HarnessBundle } {
  const ready = readyForBox(harness);
  const record = { path: IN_BOX.readyFile, content: JSON.stringify(ready) };
  if (!ready.enabled) return { record };
  // Named for its content, so that no file of an earlier harness stays in force.
  const folder = `${PATHS.setup}/harness/${ready.hash.slice(0, 16)}`;
  const files = assembleFiles(harness, builtInFiles());
  return { record, bundle: { folder, files, memoryFolder: ready.memoryFolder } };
}
