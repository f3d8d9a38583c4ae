import type * as z from "zod";
import type { CredentialStore } from "./credential-store.ts";
import { githubLoginSchema, gitLoginSchema, type LoginRequest, type logoutSchema } from "./protocol.ts";

export type Logout = Extract<LoginRequest, { action: "logout" }>;
export type Login = Exclude<LoginRequest, { action: "logout" | "list" | "recheck" }>;

/** `checked` is what the token's check gave. */
export function storeLogin(store: CredentialStore, login: Login, checked: unknown): void {
  const { token } = login;
  if (login.action === "login-model") store.storeModel({ kind: login.kind, token, workspace: login.workspace });
  else if (login.action === "login-provider")
    store.storeProvider(login.provider, { url: login.url, formats: login.formats, token });
  else if (login.action === "login-github")
    store.storeGithub(login.repository, { token, expiresAt: githubLoginSchema.parse(checked).expiresAt });
  else if (login.action === "login-git") store.storeGit(gitLoginSchema.parse(checked).repository, token);
  else store.storeProxyLogin(token);
}

/** Gives what there was to remove. */
export function removeLogins(store: CredentialStore, request: Logout): z.output<typeof logoutSchema> {
  const repositories = request.github === "all" ? store.githubRepositories() : request.github;
  const named = request.providers === "all" ? store.providers() : (request.providers ?? []);
  const providers = named.filter(store.removeProvider);
  return {
    ...(providers.length > 0 && { providers }),
    model: request.model && store.removeModel(),
    proxy: request.proxy && store.removeProxyLogin(),
    github: repositories.filter(store.removeGithub),
    git: (request.git === "all" ? store.gitRepositories() : request.git).filter(store.removeGit),
  };
}
