import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { commandFor, openBox } from "../../box/cli/open-box.ts";
import { readInstalled } from "../../box/control/installed.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import { agrees } from "../../cli/ask.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import type { Box } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { runProgram } from "../../lib/program.ts";
import { githubRepository } from "../../policy/repository.ts";
import { workflowPath } from "../names.ts";
import { TOKEN_ACCOUNT } from "../protocol.ts";
import { beatRepository } from "../settings.ts";
import { heartbeatWorkflow, isMentionable } from "../workflow.ts";

type Options = BoxOptions & { mention?: string; silentHours: number; undeliveredHours: number; print?: boolean };

async function watchedRepository(engine: Engine, box: string): Promise<string> {
  const walls = (await readInstalled(engine, box))?.walls;
  const repository = walls && beatRepository(walls);
  if (repository) return repository;
  const [cause, setting] =
    walls?.alerts.heartbeat === false
      ? ["This box's heartbeat is turned off.", "alerts.heartbeat = true"]
      : ["The heartbeat needs a repository on github.com, and this box has none.", "repository.url"];
  throw new Failure(cause, { next: `Set ${setting} in its walls.toml, and run ${commandFor(box, "apply")}.` });
}

/** A repository's owner may be an organization, and a mention of that notifies nobody. */
async function tokenAccount(engine: Engine, box: Box): Promise<string | undefined> {
  if (box.parts.warden !== "running") return undefined;
  const { account } = await callWarden(engine, box.name, TOKEN_ACCOUNT, { type: "whose-token" });
  return account && isMentionable(account) ? account : undefined;
}

/** The top of the first of these folders that is in a checkout of the repository. */
async function findCheckout(repository: string, folders: string[]): Promise<string | undefined> {
  for (const cwd of folders.filter((folder) => isAbsolute(folder) && existsSync(folder))) {
    const git = async (...args: string[]) => String(await runProgram("git", args, { cwd }).catch(() => "")).trim();
    const origin = githubRepository(await git("config", "remote.origin.url"));
    const top = origin?.toLowerCase() === repository.toLowerCase() && (await git("rev-parse", "--show-toplevel"));
    if (top) return top;
  }
  return undefined;
}

async function save(path: string, workflow: string, yes: boolean | undefined): Promise<void> {
  const isOther = existsSync(path) && readFileSync(path, "utf8").replaceAll("\r\n", "\n") !== workflow;
  if (isOther && !(await agrees(`${path} already exists with different content. Replace it?`, yes))) {
    throw new Failure(`${path} already exists with different content. It was not changed.`, {
      next: "To replace it, add --yes.",
    });
  }
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, workflow);
}

export async function installHeartbeat(options: Options): Promise<void> {
  const { engine, box } = await openBox(options);
  const repository = await watchedRepository(engine, box.name);
  const known = options.mention ?? (await tokenAccount(engine, box));
  const mention = known ?? repository.slice(0, repository.indexOf("/"));
  if (!known) note(`Alerts will mention @${mention}. If that is not you, run this again with --mention NAME.`);
  const workflow = heartbeatWorkflow({ ...options, box: box.name, mention });
  const path = workflowPath(box.name);
  const checkout = options.print ? undefined : await findCheckout(repository, [process.cwd(), box.source ?? ""]);
  const written = checkout === undefined ? null : join(checkout, path);
  if (written) await save(written, workflow, options.yes);

  if (options.json) return sayJson({ repository, path, written, mention, workflow });
  const next = `The box's token cannot push a workflow. Then run ${commandFor(box.name, "heartbeat test")}.`;
  if (written) return say(`Wrote ${written}\nCommit it, and push it to the default branch yourself. ${next}`);
  say(workflow.trimEnd());
  note(`Save this as ${path} in ${repository}, and push it to the default branch yourself. ${next}`);
}
