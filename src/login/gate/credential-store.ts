import { readdirSync, rmSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { errorCode } from "../../lib/failure.ts";
import { defineRecord, type RecordKind, type Unversioned } from "../../lib/record.ts";
import { loadRecord, replaceRecord } from "../../lib/state-file.ts";
import { modelKindSchema } from "../status.ts";

const modelSchema = z.object({
  format: z.literal(1),
  token: z.string(),
  kind: modelKindSchema,
  workspace: z.string().optional(),
  storedAt: z.string().optional(),
});
const proxySchema = z.object({ format: z.literal(1), token: z.string() });
const githubSchema = z.object({ format: z.literal(1), token: z.string(), expiresAt: z.string().nullable() });

// A gate may only read its credentials, and a copy that was set aside would keep a token past `logout`.
function defineLogin<T extends { format: number }>(service: string, schema: z.ZodType<T>) {
  const next = `Run \`walledbox login ${service.toLowerCase()}\` again.`;
  return defineRecord({ name: `The stored ${service} login`, schema, failsClosed: true, next });
}

export const modelLoginRecord = defineLogin("model", modelSchema);
export const proxyLoginRecord = defineLogin("proxy", proxySchema);
export const githubLoginRecord = defineLogin("GitHub", githubSchema);

export type ModelCredential = Omit<z.output<typeof modelSchema>, "format">;
type GithubCredential = Omit<z.output<typeof githubSchema>, "format">;
export type CredentialStore = ReturnType<typeof credentialStore>;

const MODEL_FILE = "model.json";
const PROXY_FILE = "proxy.json";
const GITHUB_FILE = /^github-(.+)\.json$/;
const DRAFT = /^\.draft-|\.json\.\d+$/;
const githubFile = (repository: string) => `github-${encodeURIComponent(repository.toLowerCase())}.json`;

/** The tokens in `folder`. Each use reads the file again, so that a login or logout needs no restart. */
export function credentialStore(folder: string) {
  const read = <T>(kind: RecordKind<T>, file: string) => loadRecord(kind, join(folder, file));
  const write = <T>(kind: RecordKind<T>, file: string, credential: Unversioned<T>) =>
    replaceRecord(kind, join(folder, file), credential, 0o600);

  /** Whether there was something to remove. */
  function remove(file: string): boolean {
    // A login that was killed halfway leaves its token in a draft, which earlier versions named in another way.
    for (const name of readdirSync(folder)) if (DRAFT.test(name)) rmSync(join(folder, name), { force: true });
    try {
      unlinkSync(join(folder, file));
      return true;
    } catch (error) {
      if (errorCode(error) === "ENOENT") return false;
      throw error;
    }
  }

  return {
    model: (): ModelCredential | undefined => read(modelLoginRecord, MODEL_FILE),
    storeModel: (credential: ModelCredential) =>
      write(modelLoginRecord, MODEL_FILE, { ...credential, storedAt: new Date().toISOString() }),
    removeModel: () => remove(MODEL_FILE),
    /** `user:password` for the upstream proxy. */
    proxyLogin: () => read(proxyLoginRecord, PROXY_FILE)?.token,
    storeProxyLogin: (token: string) => write(proxyLoginRecord, PROXY_FILE, { token }),
    removeProxyLogin: () => remove(PROXY_FILE),
    github: (repository: string): GithubCredential | undefined => read(githubLoginRecord, githubFile(repository)),
    storeGithub: (repository: string, credential: GithubCredential) =>
      write(githubLoginRecord, githubFile(repository), credential),
    removeGithub: (repository: string) => remove(githubFile(repository)),
    githubRepositories: () =>
      readdirSync(folder).flatMap((name) => GITHUB_FILE.exec(name)?.slice(1).map(decodeURIComponent) ?? []),
  };
}
