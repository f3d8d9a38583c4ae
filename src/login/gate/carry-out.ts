import type { LoginRequest, LoginRoute } from "../protocol.ts";
import type { Ask } from "./ask.ts";
import { checkGithub } from "./check-github.ts";
import { checkModel } from "./check-model.ts";
import type { CredentialStore } from "./credential-store.ts";

/** A token is stored only once its check has passed, so a failed login leaves the one before it in place. */
export async function carryOut(request: LoginRequest, store: CredentialStore, askBy: (route: LoginRoute) => Ask) {
  switch (request.action) {
    case "login-model": {
      const { route, kind, token, workspace } = request;
      const login = await checkModel(askBy(route), route.walls.model.url, { kind, token, workspace });
      store.storeModel({ kind, token, workspace });
      return login;
    }
    case "login-github": {
      const { route, repository, token } = request;
      const login = await checkGithub(askBy(route), repository, token);
      store.storeGithub(repository, { token, expiresAt: login.expiresAt });
      return login;
    }
    case "login-proxy":
      store.storeProxyLogin(request.token);
      return null;
    case "logout": {
      const repositories = request.github === "all" ? store.githubRepositories() : request.github;
      return {
        model: request.model && store.removeModel(),
        proxy: request.proxy && store.removeProxyLogin(),
        github: repositories.filter(store.removeGithub),
      };
    }
  }
}
