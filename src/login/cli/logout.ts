import { Argument, type Command } from "commander";
import type * as z from "zod";
import { YES_TO_ENGINE } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { resolveHome } from "../../config/home.ts";
import { listEngines } from "../../fleet/cli/fleet.ts";
import { usageFailure } from "../../lib/failure.ts";
import { DEFAULT_PROVIDER } from "../../providers/provider.ts";
import { type Logout, removeLogins } from "../change-logins.ts";
import { type LoginRoute, logoutSchema } from "../protocol.ts";
import { changeClusterLogins } from "./cluster-logins.ts";
import { hasHadLogin, runLoginJob } from "./login-job.ts";
import { loginRoute, preparePlace, routeInFiles } from "./login-place.ts";
import { findLoginTarget, type LoginOptions, ON_OPTION, openLoginHost } from "./login-target.ts";
import { checkedProviderName } from "./provider-options.ts";
import { REPO_OPTION, whichHostedRepository, whichRepository } from "./which-repository.ts";

type Options = LoginOptions & { repo?: string; provider?: string };

async function toRequest(which: string | undefined, options: Options, { walls }: LoginRoute): Promise<Logout> {
  const provider = checkedProviderName(options.provider);
  const isAll = which === undefined;
  const named = which === "github" ? [await whichRepository(options.repo, walls)] : [];
  const hosted = which === "git" ? [(await whichHostedRepository(options.repo, walls)).name] : [];
  return {
    action: "logout",
    model: isAll || (which === "model" && provider === DEFAULT_PROVIDER),
    providers: isAll ? "all" : [provider].filter((name) => name !== DEFAULT_PROVIDER),
    proxy: isAll || which === "proxy",
    github: isAll ? "all" : named,
    git: isAll ? "all" : hosted,
  };
}

async function remove(which: string | undefined, options: Options, mustChoose: boolean) {
  const target = findLoginTarget(options);
  const { cluster, listed } = await target;
  // It needs no pod, so it works when every box is asleep or killed.
  if (cluster) {
    const request = await toRequest(which, options, routeInFiles(resolveHome(process.env), listed?.name));
    return changeClusterLogins(cluster, (store) => removeLogins(store, request), { dropsDamage: which === undefined });
  }
  const host = await openLoginHost(options, { evenIfKilled: true, target });
  const route = await loginRoute(host, options, { mustChoose });
  const request = await toRequest(which, options, route);
  if (!(await hasHadLogin(host.engine))) return { model: false, proxy: false, github: [], git: [] };
  return runLoginJob(host.engine, await preparePlace(host, route), request, logoutSchema);
}

async function logout(which: string | undefined, options: Options): Promise<void> {
  if (options.provider !== undefined && which !== "model")
    throw usageFailure("--provider can only be used with `logout model`.");
  checkedProviderName(options.provider);
  const isRepository = which === "github" || which === "git";
  if (options.repo !== undefined && !isRepository)
    throw usageFailure("--repo can only be used with `logout github` or `logout git`.");
  const removed: z.output<typeof logoutSchema> = await remove(
    which,
    options,
    isRepository && options.repo === undefined,
  );
  if ((await listEngines(resolveHome(process.env))).engines.filter(({ record }) => record).length > 1)
    note("Each engine and each namespace has its own logins, and the others keep theirs. See `walledbox engine list`.");
  if (options.json) return sayJson(removed);
  const names = [
    ...(removed.model ? ["the model's credential"] : []),
    ...(removed.providers ?? []).map((name) => `the login for the provider "${name}"`),
    ...removed.github.map((repository) => `the GitHub token for ${repository}`),
    ...removed.git.map((repository) => `the token for ${repository}`),
    ...(removed.proxy ? ["the proxy's login"] : []),
  ];
  if (names.length === 0) return say("No such login was stored.");
  for (const name of names) say(`Removed ${name}.`);
  say("A credential stays valid until you revoke it with the service that issued it.");
}

export function define(command: Command): void {
  const which = new Argument("[which]", "the login to remove (default: every login on the engine)");
  command
    .addArgument(which.choices(["model", "github", "git", "proxy"]))
    .option("--provider <name>", "with `model`, the provider whose login to remove (default: anthropic)")
    .option(...REPO_OPTION)
    .option(...ON_OPTION)
    .option("-y, --yes", YES_TO_ENGINE)
    .action(logout);
}
