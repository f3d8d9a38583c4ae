import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hookCommand } from "../agents/claude/setup.ts";
import { PATHS } from "../box/paths.ts";
import { pluginFolder } from "../lib/package-files.ts";
import { filesOf, readOwnHarness, readyHarness } from "./assemble.ts";
import { type HarnessFiles, harnessHash, readHarnessFolder } from "./folder.ts";
import { IN_BOX } from "./places.ts";
import { PLUGIN_NAME, type ReadyHarness } from "./ready.ts";
import type { HarnessSettings, InstalledHarness } from "./settings.ts";

const MANIFESTS = [".claude-plugin/plugin.json", ".claude-plugin/marketplace.json"];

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
  return harness.settings.enabled ? harnessHash(filesOf(harness, builtInFiles())) : undefined;
}

/** The plugin's own events, run as managed hooks: those survive `disableAllHooks`, `--bare` and `--safe-mode`. */
function managedHooks(): object {
  const events = Object.keys(JSON.parse(readFileSync(join(pluginFolder(), "hooks/hooks.json"), "utf8")).hooks);
  return Object.fromEntries(events.map((event) => [event, [{ hooks: [hookCommand(event)] }]]));
}

/** What a harness adds to a box's set-up volume and to its managed settings. */
export function harnessSetup(harness: InstalledHarness) {
  const ready = readyForBox(harness);
  const record = { path: IN_BOX.readyFile, content: JSON.stringify(ready) };
  if (!ready.enabled) return { files: [record], managedSettings: {} };
  // Named for its content, so that no file of an earlier harness stays in force.
  const folder = `${PATHS.setup}/harness/${ready.hash.slice(0, 16)}`;
  const manifests = MANIFESTS.map((path) => [path, readFileSync(join(pluginFolder(), path), "utf8")] as const);
  const plugin = [...manifests, ...Object.entries(filesOf(harness, builtInFiles()))];
  return {
    files: [...plugin.map(([path, content]) => ({ path: `${folder}/${path}`, content })), record],
    managedSettings: {
      hooks: managedHooks(),
      extraKnownMarketplaces: { [PLUGIN_NAME]: { source: { source: "directory", path: folder } } },
      enabledPlugins: { [`${PLUGIN_NAME}@${PLUGIN_NAME}`]: true },
      autoMemoryDirectory: ready.memoryFolder,
    },
  };
}
