// The logins that `docker login` and `podman login` store. The engine does not read them: its client must send one.
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { errorCode, errorMessage, Failure } from "../lib/failure.ts";
import { tryParseJson } from "../lib/lines.ts";
import { runProgram } from "../lib/program.ts";
import { DOCKER_HUB, type ImageReference, normaliseRegistry } from "./image-reference.ts";

/** As the engine's API takes it. */
type Credentials = { serveraddress: string } & ({ username: string; password: string } | { identitytoken: string });
export type RegistryLogin = { credentials: Credentials /** Where it is stored, for messages. */; source: string };

type Options = { env: NodeJS.ProcessEnv; signal?: AbortSignal };

/** The name under which Docker stores a login to Docker Hub. */
const HUB_ADDRESS = `https://index.${DOCKER_HUB}/v1/`;
/** The user name with which a helper says that its secret is an identity token. */
const TOKEN_USER = "<token>";
const NOT_IN_HELPER = "credentials not found in native keychain";

// A helper's name becomes part of a program's, so it may not be a path.
const helperName = z.string().regex(/^[\w.-]*$/);
const fileSchema = z.object({
  auths: z.record(z.string(), z.object({ auth: z.string(), identitytoken: z.string() }).partial()).nullish(),
  credHelpers: z.record(z.string(), helperName).nullish(),
  credsStore: helperName.nullish(),
});
type LoginFile = z.output<typeof fileSchema>;
const helperReplySchema = z.object({ Username: z.string(), Secret: z.string() });

/** Docker's file, and then Podman's in Podman's own order. */
function loginFiles(env: NodeJS.ProcessEnv): string[] {
  const home = env.HOME || homedir();
  const runtime = env.XDG_RUNTIME_DIR
    ? join(env.XDG_RUNTIME_DIR, "containers")
    : `/run/containers/${process.getuid?.()}`;
  const podman = [runtime, join(env.XDG_CONFIG_HOME || join(home, ".config"), "containers")];
  return [
    join(env.DOCKER_CONFIG || join(home, ".docker"), "config.json"),
    ...(env.REGISTRY_AUTH_FILE ? [env.REGISTRY_AUTH_FILE] : podman.map((folder) => join(folder, "auth.json"))),
  ];
}

async function readLoginFile(path: string): Promise<LoginFile> {
  const text = await readFile(path, "utf8").catch((error) => {
    // Without a session of its own, a user cannot even look for Podman's file under /run.
    if (errorCode(error) === "ENOENT" || (errorCode(error) === "EACCES" && path.startsWith("/run/"))) return "";
    throw new Failure(`${path} cannot be read (${errorCode(error)}).`, { next: "Make it readable, then try again." });
  });
  const file = fileSchema.safeParse(tryParseJson(text.trim() || "{}")).data;
  if (file) return file;
  // The parser's own message could quote a password.
  throw new Failure(`${path} is not a valid file of registry logins.`, {
    next: "Correct or remove it, then run `docker login` again.",
  });
}

/** What a key stands for. Docker's may be a URL, and Podman's may name a part of a registry. */
function scopeOfKey(key: string): string {
  const [host = "", ...path] = key.replace(/^https?:\/\//, "").split("/");
  return [normaliseRegistry(host), ...(key.includes("://") ? [] : path.filter(Boolean))].join("/");
}

/** The entries that apply to an image, the most specific first. */
function entriesFor<T>(table: Record<string, T> | null | undefined, { repository }: ImageReference): [string, T][] {
  return Object.entries(table ?? {})
    .filter(([key]) => `${repository}/`.startsWith(`${scopeOfKey(key)}/`))
    .sort(([one], [other]) => scopeOfKey(other).length - scopeOfKey(one).length);
}

async function askHelper(program: string, key: string, options: Options) {
  let said = "";
  const onOutput = (text: string) => {
    said += text;
  };
  const output = await runProgram(program, ["get"], { ...options, input: key, onOutput }).catch((error) => {
    options.signal?.throwIfAborted();
    if (said.includes(NOT_IN_HELPER)) return undefined;
    throw new Failure(`The login for ${key} could not be read: ${errorMessage(error)}`, {
      next: `Make \`echo ${key} | ${program} get\` work, then try again.`,
    });
  });
  if (!output) return undefined;
  const reply = helperReplySchema.safeParse(tryParseJson(output.toString())).data;
  if (!reply) throw new Failure(`${program} gave no login that can be read.`, { next: "Run `docker login` again." });
  if (!reply.Secret) return undefined;
  return reply.Username === TOKEN_USER
    ? { identitytoken: reply.Secret }
    : { username: reply.Username, password: reply.Secret };
}

async function loginIn(path: string, image: ImageReference, options: Options): Promise<RegistryLogin | undefined> {
  const file = await readLoginFile(path);
  const serveraddress = image.registry === DOCKER_HUB ? HUB_ADDRESS : image.registry;
  const [key, helper] = entriesFor(file.credHelpers, image)[0] ?? [serveraddress, file.credsStore];
  if (helper) {
    const source = `docker-credential-${helper}`;
    const secret = await askHelper(source, key, options);
    if (secret) return { credentials: { serveraddress, ...secret }, source };
  }
  for (const [, { auth = "", identitytoken }] of entriesFor(file.auths, image)) {
    if (identitytoken) return { credentials: { serveraddress, identitytoken }, source: path };
    const [username = "", password] = Buffer.from(auth, "base64").toString().split(/:(.*)/s);
    if (password) return { credentials: { serveraddress, username, password }, source: path };
  }
  return undefined;
}

/** The owner's login for an image's own registry, if there is one. */
export async function findRegistryLogin(image: ImageReference, options: Options): Promise<RegistryLogin | undefined> {
  for (const path of loginFiles(options.env)) {
    const login = await loginIn(path, image, options);
    if (login) return login;
  }
  return undefined;
}
