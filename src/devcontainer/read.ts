// Turns a checkout's devcontainer.json into what a box can use of it.
import { basename, dirname, posix, resolve } from "node:path";
import { PATHS } from "../box/paths.ts";
import { type Project, projectSchema } from "../config/project-settings.ts";
import { readOwnerText } from "../config/toml-file.ts";
import { errorMessage, Failure } from "../lib/failure.ts";
import { shellWord, someNames } from "../lib/plain-text.ts";
import { listFiles, placeIn, requirePlace } from "./checkout.ts";
import { type ComposeService, readComposeService } from "./compose.ts";
import { type DevcontainerFile, parseFile, refusal, type Variables } from "./file.ts";
import { findFile } from "./find.ts";
import { forwardedPort } from "./ports.ts";
import type { Recipe } from "./recipe.ts";
import { fillContainerEnv, fillDevcontainer, hasOwnersVariable } from "./variables.ts";
import { type Mount, placeWorkspace, type Workspace } from "./workspace-folder.ts";

const ON_CREATE = ["onCreateCommand", "updateContentCommand", "postCreateCommand"] as const;
const RESERVED = /^(PATH|HOME|SHELL|NODE_EXTRA_CA_CERTS|REQUESTS_CA_BUNDLE|GH_CONFIG_DIR|(WALLEDBOX|ANTHROPIC)_.*)$/;

export type Devcontainer = {
  checkout: string;
  path: string;
  /** It has no image. That comes from `recipe`, if the owner agrees. */
  project: Project;
  recipe?: Recipe;
  /** The box's ports that the project would have forwarded. */
  ports: number[];
  /** Names each setting that is left out, and says why. */
  ignored: string[];
};

/** `fill` gives undefined for a text that cannot be used, and adds it to `ignored`. */
type Reading = {
  checkout: string;
  path: string;
  file: DevcontainerFile;
  ignored: string[];
  fill(what: string, text: string | undefined): string | undefined;
};
type Compose = ComposeService & { files: string[] };

function withFolder(reading: Omit<Reading, "fill">, folder: string): Reading {
  const fill = (what: string, text: string | undefined) => {
    const filled = text && fillDevcontainer(text, { name: basename(reading.checkout), folder });
    if (text && filled === undefined) reading.ignored.push(`${what} uses a variable that is not passed on`);
    return filled;
  };
  return { ...reading, fill };
}

/** These are paths on the owner's side, so the checkout's own may be named. */
const pathFrom = ({ checkout, path }: Reading, written: string) =>
  resolve(
    dirname(path),
    written.replace(/^\$\{localWorkspaceFolder\}/, () => checkout),
  );

function fillTable({ fill }: Reading, what: (name: string) => string, table: Variables = {}): Record<string, string> {
  return Object.fromEntries(
    Object.entries(table).flatMap(([name, value]) => {
      const filled = value === null ? undefined : fill(what(name), String(value));
      return filled === undefined ? [] : [[name, filled]];
    }),
  );
}

async function readCompose(reading: Reading): Promise<Compose | undefined> {
  const { checkout, file, ignored } = reading;
  if (file.dockerComposeFile === undefined) return undefined;
  const paths = [file.dockerComposeFile].flat().map((each) => pathFrom(reading, each));
  try {
    if (!file.service) throw new Failure("no service is named");
    const service = await readComposeService(checkout, paths, file.service);
    ignored.push(...service.ignored);
    return { ...service, files: paths.map((path) => requirePlace(checkout, path, "the Compose file")) };
  } catch (error) {
    ignored.push(`dockerComposeFile, because ${errorMessage(error).replace(/\.$/, "")}`);
    return undefined;
  }
}

/** Where the project would mount its checkout. Any other mount of the owner's files is left out. */
function listMounts(reading: Reading, compose: Compose | undefined): Mount[] {
  const { checkout, file, ignored, fill } = reading;
  const field = (names: string) => new RegExp(`(?:^|,)\\s*(?:${names})=([^,]*)`).exec(file.workspaceMount ?? "")?.[1];
  const [source, target] = [field("source|src"), fill("workspaceMount", field("target|dst|destination"))];
  const own =
    source && target ? [{ source: source.startsWith("$") ? pathFrom(reading, source) : checkout, target }] : [];
  const mounts = [...own, ...(compose?.binds ?? [])].flatMap(({ source, target }) => {
    const [folder, below] = [placeIn(checkout, source), placeIn(source, checkout)];
    if (folder !== undefined) return { target, folder };
    if (below !== undefined) return { target: posix.join(target, below), folder: "" };
    ignored.push(`the mount at ${target} would open a wall`);
    return [];
  });
  return [...mounts, { target: `/workspaces/${basename(checkout)}`, folder: "" }];
}

function readWorkspace(reading: Reading, compose: Compose | undefined): Workspace {
  const mounts = listMounts(reading, compose);
  const wanted = reading.fill("workspaceFolder", reading.file.workspaceFolder);
  const placed = wanted ? placeWorkspace(wanted, mounts) : undefined;
  if (wanted && !placed) reading.ignored.push(`workspaceFolder ${wanted} is a place that the box needs itself`);
  return placed ?? { path: PATHS.workspace, subfolder: "" };
}

function readBase(reading: Reading, compose: Compose | undefined): Recipe["base"] | undefined {
  const { checkout, path, file, fill } = reading;
  const dockerfile = file.build?.dockerfile ?? file.dockerFile;
  const build =
    compose || dockerfile === undefined
      ? compose?.build
      : {
          dockerfile: pathFrom(reading, dockerfile),
          context: pathFrom(reading, file.build?.context ?? file.context ?? "."),
          target: fill("build.target", file.build?.target),
          args: fillTable(reading, (name) => `the build argument ${name}`, file.build?.args),
        };
  if (build) {
    try {
      const context = requirePlace(checkout, build.context, "its context");
      return { ...build, context, dockerfile: requirePlace(checkout, build.dockerfile, "its Dockerfile") };
    } catch (error) {
      reading.ignored.push(`build, because ${errorMessage(error)}`);
      return undefined;
    }
  }
  const image = compose ? compose.image : fill("image", file.image);
  if (!projectSchema.shape.image.safeParse(image).success) throw refusal(path, "image must be the name of an image");
  return image ? { image } : undefined;
}

function readRecipe(reading: Reading, compose: Compose | undefined): Recipe | undefined {
  const { file, ignored, fill } = reading;
  const features = Object.entries(file.features ?? {}).flatMap(([id, options]) => {
    if (options === false || fill(`the feature ${id}`, id) !== id) return [];
    const table = typeof options === "string" ? { version: options } : options === true ? {} : options;
    return [[id, fillTable(reading, (name) => `the option ${name} of the feature ${id}`, table)]];
  });
  const base = readBase(reading, compose);
  if (!base && features.length > 0) ignored.push("features, because there is no image to add them to");
  const recipe = base && {
    base,
    features: Object.fromEntries(features),
    featureOrder: file.overrideFeatureInstallOrder,
  };
  // The builder fills in variables wherever it finds them, also in the name of a folder or in a value from Compose.
  if (!recipe || !hasOwnersVariable(JSON.stringify(recipe))) return recipe;
  ignored.push("the image, because its build uses a variable that is not passed on");
  return undefined;
}

async function noteFiltered({ checkout, ignored }: Reading, recipe: Recipe | undefined): Promise<void> {
  if (!recipe || ("image" in recipe.base && Object.keys(recipe.features).length === 0)) return;
  const files = await listFiles(checkout, [".devcontainer", ...("image" in recipe.base ? [] : [recipe.base.context])]);
  const filtered = files.flatMap(({ path, isFiltered }) => (isFiltered ? path : []));
  if (filtered.length > 0)
    ignored.push(`${someNames(filtered)} in the build, because a git filter may have decrypted what is on disk`);
}

function readEnv(reading: Reading, compose: Compose | undefined): Record<string, string> {
  const { file, ignored } = reading;
  const isAllowed = ([name, value]: [string, unknown]) => {
    const canBeSet = !RESERVED.test(name) && /^[A-Za-z_]\w*$/.test(name) && !String(value).includes("\0");
    if (!canBeSet) ignored.push(`the variable ${name} cannot be set`);
    return canBeSet;
  };
  const allowed = <T>(table: Record<string, T> = {}) => Object.fromEntries(Object.entries(table).filter(isAllowed));
  const what = (name: string) => `the variable ${name}`;
  const container = { ...allowed(compose?.env), ...fillTable(reading, what, allowed(file.containerEnv)) };
  const fill: Reading["fill"] = (what, text) => reading.fill(what, text && fillContainerEnv(text, container));
  const unset = (name: string) => file.remoteEnv?.[name] === null;
  const kept = Object.entries(container).filter(([name]) => !unset(name));
  return { ...Object.fromEntries(kept), ...fillTable({ ...reading, fill }, what, allowed(file.remoteEnv)) };
}

function readCommands({ file, fill }: Reading, key: (typeof ON_CREATE)[number] | "postStartCommand", folder: string) {
  const value = file[key] ?? [];
  return (typeof value === "string" || Array.isArray(value) ? [value] : Object.values(value)).flatMap((each) => {
    const words = [each].flat().map((word) => fill(key, word));
    if (!words.every((word) => word !== undefined)) return [];
    const script = (typeof each === "string" ? words : words.map(shellWord)).join(" ");
    if (script.trim() === "") return [];
    // Relative, since the command also runs in each task's worktree.
    return folder ? `cd ${shellWord(`./${folder}`)} || exit; ${script}` : script;
  });
}

function readPorts({ file, ignored }: Reading, compose: Compose | undefined): number[] {
  const services = compose ? [file.service ?? "", ...compose.others] : [];
  return (file.forwardPorts ?? []).flatMap((entry) => {
    const port = forwardedPort(entry, services);
    if (!port) ignored.push(`${entry} in forwardPorts is not a port of the box or of one of its services`);
    return port ?? [];
  });
}

/** From the owner's own checkout. It is never read from a box, since an image is built outside the walls. */
export async function readDevcontainer(checkout: string): Promise<Devcontainer | undefined> {
  const { path } = findFile(checkout);
  if (path === undefined) return undefined;
  const start = withFolder({ checkout, path, ...parseFile(path, readOwnerText(path) ?? "") }, PATHS.workspace);
  const compose = await readCompose(start);
  const { links, subfolder, path: folder } = readWorkspace(start, compose);
  const reading = withFolder(start, folder);
  const { service, runServices } = reading.file;
  const project = {
    image: "",
    env: readEnv(reading, compose),
    on_create: ON_CREATE.flatMap((key) => readCommands(reading, key, subfolder)),
    on_start: readCommands(reading, "postStartCommand", subfolder),
    ...(subfolder && { folder: subfolder }),
    ...(links && { links }),
    ...(compose?.others[0] && { compose_files: compose.files, compose_service: service, run_services: runServices }),
  };
  const [recipe, ports] = [readRecipe(reading, compose), readPorts(reading, compose)];
  await noteFiltered(reading, recipe);
  return { checkout, path, project, recipe, ports, ignored: [...new Set(reading.ignored)] };
}
