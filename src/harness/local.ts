// The harness with no box. A hook loads this as a bundle of its own, and only when a setting or a file has changed.
import { join } from "node:path";
import * as z from "zod";
import { readToml } from "../config/toml-file.ts";
import { formatSchema } from "../policy/schema.ts";
import { namedPaths, readOwnHarness, readyHarness } from "./assemble.ts";
import { INVARIANTS_FILE, ROLES_FILE, readHarnessFolder } from "./folder.ts";
import { localPlaces } from "./places.ts";
import type { ReadyHarness } from "./ready.ts";
import { harnessSettingsSchema } from "./settings.ts";

const fileSchema = z.strictObject({ format: formatSchema, harness: harnessSettingsSchema.prefault({}) });

/** `sources` are the files whose change makes `harness` stale. */
export function readLocalHarness(plugin: string, env: NodeJS.ProcessEnv): { harness: ReadyHarness; sources: string[] } {
  const { settingsFile, ...folders } = localPlaces(env);
  const settings = (readToml(settingsFile, fileSchema)?.value ?? fileSchema.parse({})).harness;
  const { folder, invariants, extras } = namedPaths(settings, settingsFile);
  const inFolders = [plugin, folder].flatMap((each) =>
    each ? [INVARIANTS_FILE, ROLES_FILE].map((name) => join(each, name)) : [],
  );
  const own = readOwnHarness(settings, settingsFile);
  return {
    harness: readyHarness(own, readHarnessFolder(plugin), { consent: "ask", ...folders }),
    sources: [settingsFile, ...inFolders, invariants, ...extras].filter(Boolean),
  };
}
