import { Argument, type Command } from "commander";
import { listVolumes } from "../../engine/volumes.ts";
import { usageFailure } from "../../messages/failure.ts";
import { type LoginRequest, logoutSchema } from "../../messages/login-job.ts";
import { LABELS } from "../../walls/names.ts";
import { runLoginJob } from "../login/login-job.ts";
import { loginRoute, preparePlace } from "../login/login-site.ts";
import { REPO_OPTION, whichRepository } from "../login/which-repository.ts";
import { openSite } from "../open-site.ts";
import { type BoxOptions, YES_TO_ENGINE } from "../options.ts";
import { say, sayJson } from "../output.ts";

async function logout(which: string | undefined, options: BoxOptions & { repo?: string }): Promise<void> {
  if (options.repo !== undefined && which !== "github") throw usageFailure("--repo goes with `logout github`.");
  const site = await openSite(options, { evenIfKilled: true });
  const isAll = which === undefined;
  const route = await loginRoute(site, options, { mustChoose: which === "github" && options.repo === undefined });
  const named = which === "github" ? [await whichRepository(options.repo, route.walls)] : [];
  const request: LoginRequest = {
    action: "logout",
    model: isAll || which === "model",
    proxy: isAll || which === "proxy",
    github: isAll ? "all" : named,
  };
  // An engine that never had a login need not build an image to say so.
  const removed =
    (await listVolumes(site.engine, `${LABELS.role}=credentials`)).length > 0
      ? await runLoginJob(site.engine, await preparePlace(site, route), request, logoutSchema)
      : { model: false, proxy: false, github: [] };
  if (options.json) return sayJson(removed);
  const names = [
    ...(removed.model ? ["the model's credential"] : []),
    ...removed.github.map((repository) => `the GitHub token for ${repository}`),
    ...(removed.proxy ? ["the proxy's login"] : []),
  ];
  if (names.length === 0) return say("No such login was stored.");
  for (const name of names) say(`Removed ${name}.`);
  say("A credential stays valid until you revoke it where it was made.");
}

export function define(command: Command): void {
  command
    .addArgument(new Argument("[which]", "left out: every login on the engine").choices(["model", "github", "proxy"]))
    .option(...REPO_OPTION)
    .option("--json", "print what was removed as JSON")
    .option("-y, --yes", YES_TO_ENGINE)
    .action(logout);
}
