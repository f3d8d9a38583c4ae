import { PATHS } from "../box/paths.ts";
import { githubRoute } from "../forges/github/gate/github-route.ts";
import { explainError } from "../lib/failure.ts";
import { credentialStore } from "../login/gate/credential-store.ts";
import type { LoginStatus } from "../login/status.ts";
import type { Installed } from "../policy/installed.ts";
import { isAllowlistEnforced } from "../policy/network.ts";
import { isTrusted } from "../policy/profile.ts";
import { githubRepository } from "../policy/repository.ts";
import { dailyBudget } from "../providers/anthropic/gate/budget.ts";
import { spendLedger } from "../providers/anthropic/gate/ledger.ts";
import { modelRoute } from "../providers/anthropic/gate/model-route.ts";
import { openSessionLimits, type SessionLimits } from "../providers/gate/session-limits.ts";
import { bodyHolder } from "./held-body.ts";
import type { Route } from "./route.ts";

type Folders = { credentials: string; ledger: string; log: string };

/** A trusted box logs in by itself and goes past the gate, which therefore knows of no obstacle and meters nothing. */
function nativeLogins(): LoginStatus {
  const spend = { day: new Date().toISOString().slice(0, 10), usd: 0, capUsd: null };
  return { isNative: true, model: { kind: "subscription" }, spend };
}

/** The routes that carry a credential. */
export function createRoutes(
  { name, walls }: Pick<Installed, "name" | "walls">,
  folders: Folders = PATHS,
): { routes: Route[]; status(): Promise<LoginStatus>; limits: SessionLimits } {
  const store = credentialStore(folders.credentials);
  const holdBody = bodyHolder();
  const limits = openSessionLimits(folders.ledger);
  const budget = dailyBudget(spendLedger(folders.ledger, Date.now, limits.isOpen));
  const refusesServerTools = isAllowlistEnforced(walls);
  const model = modelRoute({ walls: walls.model, refusesServerTools, store, budget, limits, holdBody });
  const repository = githubRepository(walls.repository.url);
  const { delivery, task_label } = walls.repository;
  const policy = repository ? { box: name, repository, delivery, isSteered: task_label !== "" } : undefined;
  const github = githubRoute({ policy, store, holdBody, logFolder: folders.log });

  async function status(): Promise<LoginStatus> {
    if (isTrusted(walls)) return nativeLogins();
    const problems: string[] = [];
    function reading<T>(read: () => T): T | undefined {
      try {
        return read();
      } catch (error) {
        problems.push(explainError(error));
        return undefined;
      }
    }
    reading(store.proxyLogin);
    const login = reading(model.login) ?? null;
    const spend = reading(() => model.spend(login?.kind === "subscription"));
    return { model: login, github: reading(github.login), spend, answers: model.answers(), problems };
  }

  return { routes: [model.route, github.route], status, limits };
}
