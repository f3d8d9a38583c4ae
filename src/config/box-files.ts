import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { DEFAULT_AGENT, DEFAULT_MODEL } from "../agents/settings.ts";
import { findShortShares } from "../containers/settings.ts";
import { formatSize } from "../lib/size.ts";
import { writeAtomically } from "../lib/write-atomically.ts";
import { capsOn, impossibleLimits, type Machine } from "../policy/limits.ts";
import { type Walls, wallsSchema } from "../policy/schema.ts";
import { pathFrom, readExtraCa } from "./extra-ca.ts";
import type { Home } from "./home.ts";
import { type Settings, settingsSchema } from "./settings.ts";
import { parseToml, problemsFailure, readToml, type TomlFile } from "./toml-file.ts";
import { commentedToml } from "./toml-template.ts";

export type BoxFiles = { walls: TomlFile<Walls>; settings: TomlFile<Settings> };

const WALLS_HEADING =
  "The walls of this box: its security limits. Edits take effect only when you run `walledbox apply`. " +
  "The box can read a copy of this file, so put no secret in it.";
const SETTINGS_HEADING = "Settings of this box that are not security limits. Run `walledbox apply` after an edit.";

export function boxFolder(home: Home, box: string): string {
  return join(home.boxes, box);
}

/** Whichever of walls.toml and box.toml the folder has. A wrong one is refused. */
export function readBoxFiles(folder: string): Partial<BoxFiles> {
  const walls = readToml(join(folder, "walls.toml"), wallsSchema);
  if (walls) readExtraCa(walls);
  return { walls, settings: readToml(join(folder, "box.toml"), settingsSchema) };
}

export function refuseImpossibleLimits(walls: TomlFile<Walls>, machine: Machine): void {
  const { limits } = walls.value;
  const problems = [...impossibleLimits(machine, limits), ...findShortShares(capsOn(machine, limits), walls.value)];
  if (problems.length > 0) throw problemsFailure(walls, problems);
}

export function wallsFile(folder: string, walls: Walls): TomlFile<Walls> {
  return parseToml(join(folder, "walls.toml"), commentedToml(WALLS_HEADING, wallsSchema, walls), wallsSchema);
}

/** The default of `model` is a name of Claude Code's, and would mislead in the box.toml of another agent. */
export function withoutDefaultModel(file: TomlFile<Settings>): TomlFile<Settings> {
  if (file.value.agent === DEFAULT_AGENT) return file;
  const text = file.text.replace(`\nmodel = "${DEFAULT_MODEL}"\n`, "\n# model =\n");
  const edited = parseToml(file.path, text, settingsSchema);
  // The line may have been in one agent's own table.
  return isDeepStrictEqual(edited.value, file.value) ? edited : file;
}

export function settingsFile(folder: string, settings: Settings): TomlFile<Settings> {
  const text = commentedToml(SETTINGS_HEADING, settingsSchema, settings);
  return withoutDefaultModel(parseToml(join(folder, "box.toml"), text, settingsSchema));
}

/** The walls that a new box starts from: the owner's defaults, with limits fitted to the machine. */
export function defaultWalls(home: Home, machine: Machine, repositoryUrl = ""): Walls {
  const defaults = readBoxFiles(home.defaults).walls;
  if (defaults) refuseImpossibleLimits(defaults, machine);
  const walls = defaults?.value ?? wallsSchema.parse({});
  const caps = capsOn(machine, walls.limits);
  const caFiles = walls.network.extra_ca_files.map((path) => pathFrom(defaults?.path ?? "", path));
  return {
    ...walls,
    repository: { ...walls.repository, url: repositoryUrl },
    limits: { ...walls.limits, cpus: caps.cpus, memory: walls.limits.memory ?? formatSize(caps.memoryBytes) },
    network: { ...walls.network, extra_ca_files: caFiles },
  };
}

export function defaultSettings(home: Home): Settings {
  return readBoxFiles(home.defaults).settings?.value ?? settingsSchema.parse({});
}

type Text = { path: string; text: string };

/** Writes the file whole. */
export function saveFile({ path, text }: Text): void {
  mkdirSync(dirname(path), { recursive: true });
  writeAtomically(path, text);
}

export function saveIfMissing(file: Text): void {
  if (!existsSync(file.path)) saveFile(file);
}
