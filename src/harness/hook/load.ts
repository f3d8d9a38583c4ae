import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { refuseNewerFormat } from "../../lib/record.ts";
import { IN_BOX, localPlaces } from "../places.ts";
import { READY_FORMAT, type ReadyHarness } from "../ready.ts";
import { readState, writeState } from "../state.ts";

type Cache = { harness: ReadyHarness; sources: string[]; stamp: string };

export function loadBoxHarness(): ReadyHarness {
  const harness: ReadyHarness = JSON.parse(readFileSync(IN_BOX.readyFile, "utf8"));
  refuseNewerFormat(harness.format, READY_FORMAT, IN_BOX.readyFile);
  return harness;
}

function statFiles(paths: string[]): string {
  const stamps = paths.map((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return [path, stats?.ctimeMs, stats?.size];
  });
  return JSON.stringify(stamps);
}

/** With no box. `bundle` is the hook's own file, in the plugin's dist/. */
export function loadLocalHarness(bundle: string): ReadyHarness {
  const { stateFolder, settingsFile, memoryFolder } = localPlaces(process.env);
  const path = join(stateFolder, "ready.json");
  const stampFor = (sources: string[]) => statFiles([bundle, settingsFile, ...sources]) + memoryFolder;
  const cache = readState<Cache>(path);
  if (cache?.harness && Array.isArray(cache.sources) && cache.stamp === stampFor(cache.sources)) return cache.harness;

  const { readLocalHarness }: typeof import("../local.ts") = createRequire(bundle)("./local.cjs");
  const { harness, sources } = readLocalHarness(dirname(dirname(bundle)), process.env);
  writeState(path, { harness, sources, stamp: stampFor(sources) });
  return harness;
}
