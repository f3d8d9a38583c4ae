// The syntax of devcontainer.json: which keys are read, and which are left out.
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import * as z from "zod";
import { serviceName } from "../config/project-settings.ts";
import { usageFailure } from "../lib/failure.ts";
import { plainLine } from "../lib/plain-text.ts";

const OPENS_A_WALL = [
  "mounts",
  "runArgs",
  "privileged",
  "capAdd",
  "securityOpt",
  "initializeCommand",
  "appPort",
  "build.options",
];
const OF_NO_EFFECT = ["name", "$schema", "customizations", "portsAttributes", "otherPortsAttributes", "shutdownAction"];
const NAMES_A_USER = ["remoteUser", "containerUser", "updateRemoteUserUID"];

const text = z.string("must be text");
const texts = z.array(text, "must be a list of texts");
const line = z.union([text, texts]);
const command = z
  .union([line, z.record(z.string(), line)], "must be a command, a list of words, or a table of those")
  .nullish();
const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()], "must be text, a number, true or false");
const variables = z.record(z.string(), scalar, "must be a table of variables").optional();

const buildSchema = z.object(
  { dockerfile: text.optional(), context: text.optional(), target: text.optional(), args: variables },
  "must be a table",
);
const featureOptions = z.union([z.record(z.string(), scalar), z.string(), z.boolean()], "must be a table of options");

const fileSchema = z.object({
  image: text.optional(),
  build: buildSchema.optional(),
  // Older files have these two outside `build`.
  dockerFile: text.optional(),
  context: text.optional(),
  features: z.record(z.string(), featureOptions, "must be a table of features").optional(),
  overrideFeatureInstallOrder: texts.optional(),
  dockerComposeFile: z.union([text, texts], "must be a path or a list of paths").optional(),
  service: serviceName.optional(),
  runServices: z.array(serviceName, "must be a list of services").optional(),
  workspaceFolder: text.optional(),
  workspaceMount: text.optional(),
  forwardPorts: z.array(z.union([z.number(), z.string()], "must be a port"), "must be a list of ports").optional(),
  containerEnv: variables,
  remoteEnv: variables,
  onCreateCommand: command,
  updateContentCommand: command,
  postCreateCommand: command,
  postStartCommand: command,
});

export type DevcontainerFile = z.output<typeof fileSchema>;
export type Variables = NonNullable<DevcontainerFile["containerEnv"]>;

export const refusal = (where: string, cause: string) =>
  usageFailure(
    plainLine(`${where}: ${cause}.`),
    "Correct it. To make a box without it, add --no-devcontainer to `start`. Nothing was changed.",
  );

function whyLeftOut(key: string): string {
  if (NAMES_A_USER.includes(key)) return `${key} has no effect, since the agent is root`;
  return `${key} ${OPENS_A_WALL.includes(key) ? "would open a wall" : "is not supported"}`;
}

/** `ignored` names each key that is left out, and says why. */
export function parseFile(path: string, content: string): { file: DevcontainerFile; ignored: string[] } {
  const errors: ParseError[] = [];
  const document: unknown = parse(content, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  if (error) {
    const lineNumber = content.slice(0, error.offset).split("\n").length;
    throw refusal(`${path}:${lineNumber}`, `it is not JSON with comments (${printParseErrorCode(error.error)})`);
  }
  const { data: file, error: wrong } = fileSchema.safeParse(document);
  if (!file) throw refusal(path, `${wrong.issues[0]?.path.join(".") || "the file"} ${wrong.issues[0]?.message}`);

  const unread = (table: unknown, shape: object) =>
    Object.keys(Object(table)).filter((key) => !Object.hasOwn(shape, key));
  const keys = [
    ...unread(document, fileSchema.shape).filter((key) => !OF_NO_EFFECT.includes(key)),
    ...unread(Object(document).build, buildSchema.shape).map((key) => `build.${key}`),
  ];
  return { file, ignored: keys.map(whyLeftOut) };
}
