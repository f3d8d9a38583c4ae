// Reads the one service of a project's Compose files that stands for the box. Compose itself, in the box, runs the rest.
import { dirname, join, resolve } from "node:path";
import { parse as parseEnv } from "dotenv";
import { parseDocument } from "yaml";
import * as z from "zod";
import { errorMessage, Failure } from "../lib/failure.ts";
import { readCopiedFile } from "./checkout.ts";
import { fillCompose } from "./variables.ts";

const OPENS_A_WALL = ["privileged", "cap_add", "security_opt", "devices", "pid", "ipc", "sysctls", "ports"];
const BUILD_OPENS_A_WALL = ["ssh", "secrets", "additional_contexts", "network", "privileged", "entitlements"];
const MAX_EXTENDS = 10;

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
/** A name without a value stands for the owner's variable of that name. */
const pairs = z
  .union([
    z.record(z.string(), scalar.nullable()).transform((table) => Object.entries(table)),
    z.array(z.string()).transform((lines) => lines.map((line) => /^([^=]*)=(.*)$/s.exec(line)?.slice(1) ?? [line])),
  ])
  .nullish()
  .transform((entries) => (entries ?? []).map(([name, value]) => ({ name: `${name}`, value: value ?? `$${name}` })));
const envFile = z.union([
  z.string().transform((path) => ({ path, required: true })),
  z.object({ path: z.string(), required: z.boolean().default(true) }),
]);
const volume = z.union([
  z
    .string()
    .transform((text) => /^(?<source>(?:\$\{[^}]*\}|[^:])*):(?<target>(?:\$\{[^}]*\}|[^:])*)/.exec(text)?.groups),
  z.object({ source: z.string().optional(), target: z.string() }),
]);
const buildSchema = z.looseObject({
  context: z.string().optional(),
  dockerfile: z.string().optional(),
  target: z.string().optional(),
  args: pairs,
});
const serviceSchema = z.looseObject({
  image: z.string().optional(),
  build: z.preprocess((build) => (typeof build === "string" ? { context: build } : build), buildSchema.optional()),
  environment: pairs,
  env_file: z.preprocess((files) => [files ?? []].flat(), z.array(envFile)),
  volumes: z.array(volume).nullish(),
  extends: z
    .union([
      z.string().transform((service) => ({ service, file: undefined })),
      z.object({ service: z.string(), file: z.string().optional() }),
    ])
    .optional(),
});
const fileSchema = z.object({ services: z.record(z.string(), z.unknown()).nullish() });

/** One file's word on the service. Its paths start from `folder`. */
type Layer = z.output<typeof serviceSchema> & { folder: string };

export type ComposeService = {
  image?: string;
  /** The paths are absolute. */
  build?: { context: string; dockerfile: string; target?: string; args: Record<string, string> };
  env: Record<string, string>;
  /** Its bind mounts, with absolute sources. */
  binds: { source: string; target: string }[];
  /** The names of the other services. */
  others: string[];
  ignored: string[];
};

function checked<T>(schema: z.ZodType<T>, value: unknown, where: string): T {
  const { data, error } = schema.safeParse(value);
  if (error) throw new Failure(`${where} has a wrong ${error.issues[0]?.path.join(".") || "form"}`);
  return data;
}

async function readServices(checkout: string, path: string) {
  const document = parseDocument(await readCopiedFile(checkout, path, "the Compose file"), { merge: true });
  const [error] = document.errors;
  if (error) throw new Failure(`${path}:${error.linePos?.[0].line} is not YAML (${error.code})`);
  return new Map(Object.entries(checked(fileSchema, document.toJS() ?? {}, path).services ?? {}));
}

async function readLayers(checkout: string, path: string, name: string, folder: string, depth = 0): Promise<Layer[]> {
  const found = (await readServices(checkout, path)).get(name);
  if (!found) return [];
  const layer = { ...checked(serviceSchema, found, `the service ${name} in ${path}`), folder };
  if (!layer.extends) return [layer];
  if (depth > MAX_EXTENDS) throw new Failure(`the service ${name} in ${path} extends itself`);
  const other = layer.extends.file && resolve(folder, layer.extends.file);
  const below = await readLayers(
    checkout,
    other || path,
    layer.extends.service,
    other ? dirname(other) : folder,
    depth + 1,
  );
  return [...below, layer];
}

/** `paths` are absolute. Throws a `Failure`, whose message is part of a sentence, if the service cannot be read. */
export async function readComposeService(checkout: string, paths: string[], name: string): Promise<ComposeService> {
  const folder = dirname(paths[0] ?? checkout);
  const layers: Layer[] = [];
  const names = new Set<string>();
  for (const path of paths) {
    layers.push(...(await readLayers(checkout, path, name, folder)));
    for (const each of (await readServices(checkout, path)).keys()) names.add(each);
  }
  if (layers.length === 0) throw new Failure(`its files have no service named "${name}"`);

  const ignored = layers.flatMap((layer) =>
    [
      ...OPENS_A_WALL.filter((key) => key in layer),
      ...BUILD_OPENS_A_WALL.filter((key) => key in (layer.build ?? {})).map((key) => `build.${key}`),
    ].map((key) => `${key} of the service ${name} would open a wall`),
  );
  const values = new Map(
    Object.entries(parseEnv(await readCopiedFile(checkout, join(folder, ".env"), "").catch(() => ""))),
  );
  const fill = (what: string, text: string | undefined) => {
    const filled = text && fillCompose(text, values);
    if (text && filled === undefined)
      ignored.push(`${what} of the service ${name} uses a variable that is not passed on`);
    return filled;
  };
  const fillAll = (what: string, entries: Layer["environment"]) =>
    Object.fromEntries(
      [...new Map(entries.map(({ name, value }) => [name, value]))].flatMap(([key, value]) => {
        const filled = fill(`${what} ${key}`, value);
        return filled === undefined ? [] : [[key, filled]];
      }),
    );

  const fromFiles: Record<string, string> = {};
  for (const layer of layers) {
    for (const { path, required } of layer.env_file) {
      const text = await readCopiedFile(
        checkout,
        resolve(layer.folder, fill("env_file", path) ?? path),
        "the env file",
      ).catch((error) => {
        if (required) ignored.push(`${errorMessage(error)}; \`walledbox start --env-file PATH\` brings one`);
        return "";
      });
      Object.assign(fromFiles, parseEnv(text));
    }
  }

  const builds = layers.flatMap(({ build, folder }) => (build ? [{ ...build, folder }] : []));
  const last = (key: "context" | "dockerfile" | "target") => builds.findLast((build) => build[key] !== undefined);
  const context = resolve(last("context")?.folder ?? folder, fill("build.context", last("context")?.context) ?? ".");
  const build = builds[0] && {
    context,
    dockerfile: resolve(context, fill("build.dockerfile", last("dockerfile")?.dockerfile) ?? "Dockerfile"),
    target: fill("build.target", last("target")?.target),
    args: fillAll(
      "the build argument",
      builds.flatMap(({ args }) => args),
    ),
  };
  const binds = layers.flatMap((layer) =>
    (layer.volumes ?? []).flatMap((mount) => {
      const [source, target] = [mount?.source, mount?.target].map((text) => fillCompose(text ?? "", values));
      const isPath = source && target && /^[./~]/.test(source);
      return isPath ? [{ source: resolve(layer.folder, source.replace(/^~/, "/~")), target }] : [];
    }),
  );
  return {
    image: build ? undefined : fill("image", layers.findLast(({ image }) => image)?.image),
    build,
    env: {
      ...fromFiles,
      ...fillAll(
        "the variable",
        layers.flatMap(({ environment }) => environment),
      ),
    },
    binds,
    others: [...names].filter((each) => each !== name),
    ignored,
  };
}
