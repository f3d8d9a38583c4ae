import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Command, Option } from "commander";
import { type AgentRelease, parseAgentRelease } from "../../agents/cli/options.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { showProgress } from "../../cli/progress.ts";
import { runSelf } from "../../cli/run-self.ts";
import { type Home, resolveHome } from "../../config/home.ts";
import { listBoxes } from "../../engine/boxes.ts";
import { locateEngine } from "../../engine/locate.ts";
import { readLastSeen } from "../../fleet/last-seen.ts";
import { everyEngine } from "../../kill/cli/every-engine.ts";
import { isKilled } from "../../kill/control/permit.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { mainScript, packageRoot, packageVersion } from "../../lib/package-files.ts";
import { counted, shellWord } from "../../lib/plain-text.ts";
import { runProgram } from "../../lib/program.ts";
import { prunePrograms } from "../../updates/control/prune-programs.ts";
import { serializeFailure } from "../step-event.ts";
import { commandFor } from "./open-box.ts";

type Options = BoxOptions & { boxesOnly?: boolean; agent?: AgentRelease };

/** Tells the new program, which does the rest of an upgrade, that it has just been fetched. */
const JUST_FETCHED = "WALLEDBOX_JUST_FETCHED";

/** Moves a checkout forward on the branch that it is on. Gives whether there was anything new. */
async function pullForward(root: string): Promise<boolean> {
  if (!existsSync(join(root, ".git"))) {
    throw new Failure("This walledbox was installed by npm, so it must be upgraded with npm.", {
      next: "Install the new version the same way, then run `walledbox upgrade --boxes-only`.",
    });
  }
  const next = `Nothing was changed. Bring ${root} up to date yourself, then run \`walledbox upgrade --boxes-only\`.`;
  const git = async (...args: string[]) => String(await runProgram("git", ["-C", root, ...args], { next })).trim();
  const before = await git("rev-parse", "HEAD");
  note(`Fetching into ${root}...`);
  await git("pull", "--quiet", "--ff-only", "--no-rebase");
  return before !== (await git("rev-parse", "HEAD"));
}

/** Gives the failure, if there is one, so that one box does not keep the others from being upgraded. */
function upgradeBox(name: string): Promise<Failure | undefined> {
  return showProgress(() => runProgram(process.execPath, [mainScript(), "start", "--box", name, "--json"])).then(
    () => undefined,
    (error) =>
      new Failure(`The box "${name}" could not be upgraded.`, {
        output: serializeFailure(error).output,
        next: `It has lost no data. Fix the cause, and run ${commandFor(name, "start")}.`,
      }),
  );
}

/** The boxes on all engines but one, as they were last seen. Those engines are not asked. */
async function listSkipped(home: Home, upgraded: string | undefined) {
  const hosts = (await everyEngine(home, process.env)).engines.map(({ host }) => host).sort();
  return hosts.flatMap((engine) =>
    engine === upgraded ? [] : readLastSeen(home, engine).map(({ name }) => ({ name, engine })),
  );
}

async function upgradeBoxes(options: Options): Promise<void> {
  const tell = options.json ? () => {} : say;
  const [version, changed] = [packageVersion(), process.env[JUST_FETCHED] !== undefined];
  tell(`walledbox ${version} ${options.boxesOnly ? "is installed" : "is already up to date"}.`);
  const home = resolveHome(process.env);
  const { engine } = await locateEngine(home.engine);
  const isLive = engine && !isKilled(home);

  const [boxes, failures] = [[] as string[], [] as Failure[]];
  for (const { name, state } of engine ? await listBoxes(engine) : []) {
    if (!isLive || state === "stopped") {
      tell(`The box "${name}" will use it when it next starts.`);
      continue;
    }
    const failure = await upgradeBox(name);
    if (failure) failures.push(failure);
    else boxes.push(name);
    tell(`The box "${name}" ${failure ? "failed to start with it" : "uses it now"}.`);
  }
  const skipped = await listSkipped(home, engine?.endpoint.host);
  for (const { name, engine } of skipped) {
    const start = `WALLEDBOX_ENGINE=${shellWord(engine)} walledbox start --box ${shellWord(name)}`;
    tell(`The box "${name}" on ${engine} was not upgraded. To upgrade it, run \`${start}\`.`);
  }

  const keepAll = (error: unknown) => {
    note(`No old program was removed. ${errorMessage(error)} The next \`walledbox upgrade\` tries again.`);
    return [];
  };
  const pruned = isLive ? await prunePrograms({ engine, home }).catch(keepAll) : [];
  if (pruned.length > 0) tell(`Removed ${counted(pruned.length, "old program")} that no box uses.`);
  if (options.json) sayJson({ version, changed, boxes, skipped, pruned });
  if (failures.length > 0) throw new AggregateError(failures);
}

async function upgrade(options: Options): Promise<void> {
  if (options.agent) return (await import("../../agents/cli/upgrade.ts")).upgradeAgent(options.agent, options);
  const root = packageRoot();
  if (options.boxesOnly || !(await pullForward(root))) return upgradeBoxes(options);
  // A checkout's program builds itself first.
  process.env[JUST_FETCHED] = "1";
  const args = ["upgrade", "--boxes-only", ...(options.json ? ["--json"] : [])];
  if (!(await runSelf(args, [join(root, "walledbox")]))) process.exitCode = 1;
}

export function define(command: Command): void {
  command
    .option("--boxes-only", "skip the download, and update the running boxes to the installed version")
    .addOption(
      new Option(
        "--agent <name[@version]>",
        "instead, move one box to that agent's latest version, or to the one named",
      )
        .argParser(parseAgentRelease)
        .conflicts("boxesOnly"),
    )
    .action(upgrade);
}
