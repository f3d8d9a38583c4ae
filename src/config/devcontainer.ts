import { lstatSync } from "node:fs";
import { join } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import * as z from "zod";
import { PATHS } from "../box/paths.ts";
import { usageFailure } from "../lib/failure.ts";
import { plainLine, shellWord } from "../lib/plain-text.ts";
import { type Project, projectSchema } from "./project-settings.ts";
import { readOwnerText } from "./toml-file.ts";

const PLACES = [".devcontainer/devcontainer.json", ".devcontainer.json"];
const OPENS_A_WALL = [
  "mounts",
  "workspaceMount",
  "runArgs",
  "privileged",
  "capAdd",
  "securityOpt",
  "initializeCommand",
  "appPort",
  "forwardPorts",
];
const ON_CREATE = ["onCreateCommand", "updateContentCommand", "postCreateCommand"] as const;
const OF_NO_EFFECT = ["name", "$schema", "customizations"];
const RESERVED = /^(PATH|HOME|SHELL|NODE_EXTRA_CA_CERTS|REQUESTS_CA_BUNDLE|GH_CONFIG_DIR|(WALLEDBOX|ANTHROPIC)_.*)$/;

const line = z.union([z.string(), z.array(z.string())]);
const command = z
  .union([line, z.record(z.string(), line)], "must be a command, a list of words, or a table of those")
  .nullish();
const variables = z
  .record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()]), "must be a table of variables")
  .optional();

const honouredSchema = z.object({
  image: projectSchema.shape.image,
  containerEnv: variables,
  remoteEnv: variables,
  onCreateCommand: command,
  updateContentCommand: command,
  postCreateCommand: command,
  postStartCommand: command,
});

/** `ignored` names each setting that is left out, and says why. */
export type Devcontainer = { path: string; project: Project; ignored: string[] };

const FILL = { containerWorkspaceFolder: PATHS.workspace, containerWorkspaceFolderBasename: "workspace" };
const filled = (text: string) =>
  text.replace(/\$\{(containerWorkspaceFolder(?:Basename)?)\}/g, (_, name: keyof typeof FILL) => FILL[name]);
/** Most of these would bring in something of the owner's machine. */
const hasVariable = (text: string) =>
  /\$\{(localEnv:|env:|containerEnv:|localWorkspaceFolder|devcontainerId)/.test(text);

export function parseDevcontainer(path: string, text: string): Devcontainer {
  const errors: ParseError[] = [];
  const document: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const refuse = (where: string, cause: string) =>
    usageFailure(plainLine(`${path}${where}: ${cause}.`), "Correct it, or add --no-devcontainer. Nothing was changed.");
  const [error] = errors;
  if (error) {
    const lineNumber = text.slice(0, error.offset).split("\n").length;
    throw refuse(`:${lineNumber}`, `it is not JSON with comments (${printParseErrorCode(error.error)})`);
  }
  const { data, error: wrong } = honouredSchema.safeParse(document);
  if (!data) throw refuse("", `${wrong.issues[0]?.path.join(".") || "the file"} ${wrong.issues[0]?.message}`);

  const ignored = Object.keys(Object(document))
    .filter((key) => !(key in honouredSchema.shape) && !OF_NO_EFFECT.includes(key))
    .map((key) => `${key} ${OPENS_A_WALL.includes(key) ? "would open a wall" : "is not supported"}`);
  const isUsable = (what: string, value: string) => {
    if (hasVariable(value)) ignored.push(`${what} uses a variable that is not passed on`);
    return !hasVariable(value);
  };

  const env = Object.entries({ ...data.containerEnv, ...data.remoteEnv }).flatMap(([name, value]) => {
    if (RESERVED.test(name) || !/^[A-Za-z_]\w*$/.test(name)) {
      ignored.push(`the variable ${name} cannot be set`);
      return [];
    }
    return value !== null && isUsable(`the variable ${name}`, String(value)) ? [[name, filled(String(value))]] : [];
  });
  const commandsOf = (key: (typeof ON_CREATE)[number] | "postStartCommand") => {
    const value = data[key] ?? [];
    return (typeof value === "string" || Array.isArray(value) ? [value] : Object.values(value))
      .map((each) => (typeof each === "string" ? filled(each) : each.map(filled).map(shellWord).join(" ")))
      .filter((script) => script.trim() !== "" && isUsable(key, script));
  };
  const project = {
    image: data.image,
    env: Object.fromEntries(env),
    on_create: ON_CREATE.flatMap(commandsOf),
    on_start: commandsOf("postStartCommand"),
  };
  return { path, project, ignored };
}

/** From the owner's own checkout. It is never read from a box, since an image is built outside the walls. */
export function readDevcontainer(checkout: string): Devcontainer | undefined {
  const path = PLACES.map((place) => join(checkout, place)).find((each) =>
    lstatSync(each, { throwIfNoEntry: false })?.isFile(),
  );
  return path === undefined ? undefined : parseDevcontainer(path, readOwnerText(path) ?? "");
}
