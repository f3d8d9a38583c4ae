import { pathFrom } from "../config/extra-ca.ts";
import { usageFailure } from "../lib/failure.ts";
import {
  type HarnessFiles,
  harnessHash,
  INVARIANTS_FILE,
  ROLES_FILE,
  readHarnessFolder,
  readInvariantsFile,
} from "./folder.ts";
import { parseInvariants } from "./invariants.ts";
import { READY_FORMAT, type ReadyHarness } from "./ready.ts";
import { parseRoles } from "./roles.ts";
import type { HarnessSettings, InstalledHarness } from "./settings.ts";

/** The owner's files that the settings name. Relative names start from the settings file. */
export function namedPaths({ folder, invariants, extra_invariants }: HarnessSettings, settingsPath: string) {
  const from = (path: string) => path && pathFrom(settingsPath, path);
  return { folder: from(folder), invariants: from(invariants), extras: extra_invariants.map(from) };
}

export function readOwnHarness(settings: HarnessSettings, settingsPath: string): InstalledHarness {
  if (!settings.enabled) return { settings, files: {}, extraInvariants: [] };
  const { folder, invariants, extras } = namedPaths(settings, settingsPath);
  const files = folder ? readHarnessFolder(folder) : {};
  if (invariants) files[INVARIANTS_FILE] = readInvariantsFile(invariants);
  return { settings, files, extraInvariants: extras.map(readInvariantsFile) };
}

/** The owner's files, laid over the built-in ones. */
export function assembleFiles({ files, extraInvariants }: InstalledHarness, builtIn: HarnessFiles): HarnessFiles {
  const merged = { ...builtIn, ...files };
  return { ...merged, [INVARIANTS_FILE]: [merged[INVARIANTS_FILE], ...extraInvariants].join("\n\n") };
}

type Place = Pick<ReadyHarness, "consent" | "memoryFolder" | "stateFolder">;

export function readyHarness(own: InstalledHarness, builtIn: HarnessFiles, place: Place): ReadyHarness {
  const { settings } = own;
  const files = assembleFiles(own, builtIn);
  const { invariants } = parseInvariants(files[INVARIANTS_FILE] ?? "");
  if (invariants.length === 0) {
    throw usageFailure("The harness has no invariant.", "See what its file holds with `walledbox harness lint FILE`.");
  }
  return {
    format: READY_FORMAT,
    ...place,
    enabled: settings.enabled,
    hash: harnessHash(files),
    consent: settings.consent ?? place.consent,
    review: settings.review,
    drawEvery: settings.draw_every,
    repeatLimit: settings.repeat_limit,
    invariants,
    roles: parseRoles(files[ROLES_FILE] ?? "", invariants),
    categories: settings.memory,
  };
}
