import { existsSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { makeRepository } from "../git.ts";
import { findLab } from "../layout.ts";
import { isEngineRunning } from "../setup/engine.ts";

/** The lab named by WALLEDBOX_LAB. Tests reach an engine only through it, never through the caller's DOCKER_HOST. */
export const lab = findLab();

if (!existsSync(lab.controlSocket) || !isEngineRunning(lab.machine)) {
  throw new Error(`Lab ${lab.name} is not up. Run this through scripts/test, or run \`scripts/lab up\` first.`);
}

/** A new, empty folder, which goes when the lab does. */
export function scratchFolder(): string {
  return mkdtempSync(join(lab.scratch, "test-"));
}

/** A new git repository with these files in one commit on `main`. */
export function sampleRepository(files: Record<string, string> = { "README.md": "# Sample\n" }): string {
  return makeRepository(join(scratchFolder(), "sample"), files);
}
