import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, renameSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { codeOf } from "../../lib/failure.ts";
import { FORMAT, parseStored } from "../../lib/format.ts";
import { modelKindSchema } from "../status.ts";

const stored = { format: z.literal(FORMAT), token: z.string() };
const modelSchema = z.object({
  ...stored,
  kind: modelKindSchema,
  workspace: z.string().optional(),
  storedAt: z.string().optional(),
});
const proxySchema = z.object(stored);
const githubSchema = z.object({ ...stored, expiresAt: z.string().nullable() });

export type ModelCredential = Omit<z.output<typeof modelSchema>, "format">;
type GithubCredential = Omit<z.output<typeof githubSchema>, "format">;
export type CredentialStore = ReturnType<typeof credentialStore>;

const MODEL_FILE = "model.json";
const PROXY_FILE = "proxy.json";
const GITHUB_FILE = /^github-(.+)\.json$/;
const githubFile = (repository: string) => `github-${encodeURIComponent(repository.toLowerCase())}.json`;

/** The tokens in `folder`. Each use reads the file again, so that a login or logout needs no restart. */
export function credentialStore(folder: string) {
  function read<T>(file: string, schema: z.ZodType<T>, what: string): T | undefined {
    try {
      return parseStored(schema, readFileSync(join(folder, file), "utf8"), what);
    } catch (error) {
      if (codeOf(error) === "ENOENT") return undefined;
      throw error;
    }
  }

  function write(file: string, credential: object): void {
    const draft = join(folder, `.draft-${randomUUID()}`);
    try {
      writeFileSync(draft, JSON.stringify({ format: FORMAT, ...credential }), { mode: 0o600, flush: true });
      renameSync(draft, join(folder, file));
    } finally {
      rmSync(draft, { force: true });
    }
  }

  /** Whether there was something to remove. */
  function remove(file: string): boolean {
    // A login that was killed halfway leaves its token in a draft.
    for (const name of readdirSync(folder)) if (name.startsWith(".draft-")) rmSync(join(folder, name), { force: true });
    try {
      unlinkSync(join(folder, file));
      return true;
    } catch (error) {
      if (codeOf(error) === "ENOENT") return false;
      throw error;
    }
  }

  return {
    model: (): ModelCredential | undefined => read(MODEL_FILE, modelSchema, "The stored model login"),
    storeModel: (credential: ModelCredential) =>
      write(MODEL_FILE, { ...credential, storedAt: new Date().toISOString() }),
    removeModel: () => remove(MODEL_FILE),
    /** `user:password` for the upstream proxy. */
    proxyLogin: () => read(PROXY_FILE, proxySchema, "The stored proxy login")?.token,
    storeProxyLogin: (token: string) => write(PROXY_FILE, { token }),
    removeProxyLogin: () => remove(PROXY_FILE),
    github: (repository: string): GithubCredential | undefined =>
      read(githubFile(repository), githubSchema, `The stored GitHub login for ${repository}`),
    storeGithub: (repository: string, credential: GithubCredential) => write(githubFile(repository), credential),
    removeGithub: (repository: string) => remove(githubFile(repository)),
    githubRepositories: () =>
      readdirSync(folder).flatMap((name) => GITHUB_FILE.exec(name)?.slice(1).map(decodeURIComponent) ?? []),
  };
}
