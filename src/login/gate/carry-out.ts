import { type Login, removeLogins, storeLogin } from "../change-logins.ts";
import type { CredentialStore } from "../credential-store.ts";
import type { LoginRequest, LoginRoute } from "../protocol.ts";
import { listLogins } from "../stored-logins.ts";
import type { Ask } from "./ask.ts";
import { checkGit } from "./check-git.ts";
import { checkGithub } from "./check-github.ts";
import { checkModel } from "./check-model.ts";
import { checkProvider } from "./check-provider.ts";
import { recheck } from "./recheck.ts";

type AskBy = (route: LoginRoute) => Ask;

function check(login: Login, askBy: AskBy) {
  switch (login.action) {
    case "login-model": {
      const { route, kind, token, workspace } = login;
      return checkModel(askBy(route), { url: route.walls.model.url, formats: ["messages"], kind, token, workspace });
    }
    case "login-provider": {
      const { route, provider, url, formats, token } = login;
      return checkProvider(askBy(route), provider, { url, formats, token, kind: "api-key" });
    }
    case "login-github":
      return checkGithub(askBy(login.route), login.repository, login.token);
    case "login-git":
      return checkGit(askBy(login.route), login.url, login.token);
    case "login-proxy":
      return null;
  }
}

/** A token is stored only once its check has passed, so a failed login leaves the one before it in place. */
export async function carryOut(request: LoginRequest, store: CredentialStore, askBy: AskBy) {
  if (request.action === "list") return listLogins(store);
  if (request.action === "logout") return removeLogins(store, request);
  if (request.action === "recheck") return recheck(askBy(request.route), store, request.providers);
  const checked = await check(request, askBy);
  storeLogin(store, request, checked);
  return checked;
}
