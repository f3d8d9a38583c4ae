import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Command, Option } from "commander";
import { agentOption, isAsked, modelOption, providerOption } from "../../agents/cli/options.ts";
import { allowProvider, refuseUnlistedProvider, withAgent } from "../../agents/cli/start-with.ts";
import { AGENTS } from "../../agents/index.ts";
import type { AgentRequest } from "../../agents/settings.ts";
import { requestIn } from "../../agents/settings.ts";
import { withRequest } from "../../agents/with-request.ts";
import { type BoxOptions, YES_TO_ENGINE } from "../../cli/options.ts";
import { note, reportWarning, say, sayJson } from "../../cli/output.ts";
import {
  type BoxFiles,
  boxFolder,
  defaultSettings,
  readBoxFiles,
  refuseImpossibleLimits,
  saveFile,
  saveIfMissing,
  settingsFile,
  wallsFile,
} from "../../config/box-files.ts";
import { installedFiles, readInForce } from "../../config/cli/installed-files.ts";
import { type Home, resolveHome } from "../../config/home.ts";
import type { Settings } from "../../config/settings.ts";
import { suggestContainers } from "../../containers/cli/suggest.ts";
import type { NewBox } from "../../devcontainer/cli/adopt.ts";
import { type Box, listBoxes } from "../../engine/boxes.ts";
import { findMemoryShortage } from "../../engine/platform.ts";
import { rememberBox } from "../../fleet/last-seen.ts";
import { offerShortcut } from "../../kill/cli/offer-shortcut.ts";
import { knownHost } from "../../kill/control/known-engines.ts";
import { fitPodIfAny, onOption } from "../../kubernetes/cli/if-any.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import { plainLine } from "../../lib/plain-text.ts";
import { refuseNewerFormat } from "../../lib/record.ts";
import { suggestGitLogin } from "../../login/cli/suggest-git-login.ts";
import type { Installed } from "../../policy/installed.ts";
import { isTrusted } from "../../policy/profile.ts";
import { envFileStep, readNamedEnvFile } from "../../secrets/cli/env-files.ts";
import { protectSettings } from "../../secrets/cli/protect-settings.ts";
import { launchAndSetUp } from "../../setup/cli/launch-and-set-up.ts";
import { leftToGuess, withCommands } from "../../setup/settings-file.ts";
import { updateAdvice, updateStep } from "../../updates/control/update-step.ts";
import type { Host } from "../control/host.ts";
import { installedFrom, surroundings } from "../control/launch.ts";
import { BOX_FORMAT } from "../names.ts";
import { PATHS } from "../paths.ts";
import { resolveSource, type Source } from "../source.ts";
import { runLongCommand } from "./box-lock.ts";
import { boxesAround, checkedBoxName, impliedBox } from "./choose-box.ts";
import { dailyCap, identityOption, type NewBoxOptions, newSettings, newWalls } from "./new-box-files.ts";
import { commandFor, findElsewhere, refuseWhileBeingDestroyed } from "./open-box.ts";
import { openHost, openHostOfBox, refuseMissingWalls } from "./open-host.ts";
import { warnOfSameName } from "./other-engine.ts";
import { confirmProject } from "./other-project.ts";

type Options = BoxOptions &
  NewBoxOptions &
  AgentRequest & { repo?: string; from?: string; on?: string; setup?: string; envFile?: string };
type Named = Pick<Box, "name" | "source">;
type Target = { name: string; source?: Source };

/** With no name: the box of the given repository, else this folder's or the only one, else a new one from here. */
async function chooseTarget(boxes: Named[], { name, source }: Partial<Target>, options: Options): Promise<Target> {
  if (name !== undefined) return { name, source };
  const candidates = source ? boxes.filter((box) => box.source === source.location) : boxes;
  const implied = impliedBox(candidates, process.cwd());
  if (implied && !source) await confirmProject(implied, options);
  if (implied) return { name: implied.name, source };
  const chosen =
    source ??
    (await resolveSource(".").catch(() => {
      const next = "Pass --repo with a checkout's path or a repository's URL. For an empty box, pass only --box NAME.";
      throw usageFailure("There is no box yet, and this folder is not a git checkout.", next);
    }));
  return { name: checkedBoxName(chosen.name), source: chosen };
}

function refuseOtherSource(box: Named, source: Source | undefined): void {
  if (!source || box.source === source.location) return;
  throw new Failure(`The box "${box.name}" exists, and holds ${box.source || "a repository of its own"}.`, {
    next: `Choose another name with --box NAME, or remove that box with ${commandFor(box.name, "destroy")}.`,
  });
}

/** The engine that has the box or is to get it. On a cluster, that is the box's own pod, which is started first. */
async function openTarget(
  home: Home,
  typed: Partial<Target>,
  options: Options,
): Promise<{ host: Host; target: Target }> {
  const { name, source } = typed;
  const meant = { ...options, box: name ?? source?.name };
  const found = options.on === undefined ? await findElsewhere(meant, { searches: !source }) : undefined;
  if (options.on === undefined && !found?.cluster) {
    if (source && found) warnOfSameName(found.name, found.host);
    const host = await (source || !found ? openHost(options) : openHostOfBox(options));
    return { host, target: await chooseTarget(name === undefined ? await listBoxes(host.engine) : [], typed, options) };
  }
  const { clusterOn } = await import("../../kubernetes/cli/open-cluster.ts");
  const { openPodHost, refuseNameInUse } = await import("../../kubernetes/cli/pod-host.ts");
  const cluster = found?.cluster ?? clusterOn(options.on ?? "");
  // A namespace is shared, so "the only box" in it may well be someone else's.
  const boxes: Named[] = found ? [found] : await cluster.list();
  const target = await chooseTarget(found || source ? boxes : boxesAround(boxes, process.cwd()), typed, options);
  const existing = boxes.find((box) => box.name === target.name);
  if (existing) refuseOtherSource(existing, target.source);
  else await refuseNameInUse(home, target.name);
  const wanted = { name: target.name, source: target.source?.location ?? "", yes: options.yes };
  return { host: await openPodHost(home, cluster, wanted), target };
}

async function plan(host: Host, { name, source }: Target, options: Options, tellLater: NewBox["tellLater"]) {
  const folder = boxFolder(host.home, name);
  const own = readBoxFiles(folder);
  if (own.walls) refuseImpossibleLimits(own.walls, host.facts);

  const box = (await listBoxes(host.engine, name)).find((each) => each.name === name);
  refuseNewerFormat(box?.format, BOX_FORMAT, `The box "${name}"`);
  if (box) refuseWhileBeingDestroyed(box);
  if (box) refuseOtherSource(box, source);
  const previous = box && (await readInForce(host.engine, name));
  const fallback = previous && installedFiles(host.home, previous);
  const request = requestIn(options);
  const agentSettings = withRequest(
    own.settings?.value ?? fallback?.settings.value ?? defaultSettings(host.home),
    request,
  );
  const walls =
    own.walls ?? fallback?.walls ?? wallsFile(folder, allowProvider(newWalls(host, source, options), agentSettings));
  if (!previous || isAsked(request)) refuseUnlistedProvider(name, agentSettings, walls, previous?.installed.walls);
  if (options.containers && !(previous?.installed.walls ?? walls.value).containers.enabled) {
    const next = previous
      ? `Run ${commandFor(name, "config set containers.enabled true")}.`
      : `Set enabled = true under [containers] in ${walls.path}.`;
    throw usageFailure(`--containers is for a new box, and "${name}" already has its walls.`, next);
  }
  if (options.containers) refuseImpossibleLimits(walls, host.facts);
  const settings =
    own.settings ??
    fallback?.settings ??
    leftToGuess(settingsFile(folder, await newSettings(host, { name, walls, tellLater }, source, options)));
  const commands = options.setup === undefined ? undefined : [options.setup].filter((line) => line.trim() !== "");
  const files = { walls, settings: withAgent(commands ? withCommands(settings, commands) : settings, agentSettings) };
  // Only `install` changes the walls of a box that has them.
  const kept = previous && withRequest(previous.installed, request);
  const installed = kept ? { ...kept, ...surroundings(host, kept) } : installedFrom(host, name, files);
  if (!previous && source?.folder) installed.project.folder ??= source.folder;
  // In a trusted box, a tool that a repository names could control the engine.
  if (!previous) installed.toolchains.from_project ??= !isTrusted(installed.walls);
  if (commands) installed.project = { ...installed.project, on_create: commands };
  const wallsText = previous?.wallsText ?? files.walls.text;
  return { files, launch: { installed, wallsText, previous, source: box?.source ?? source?.location ?? "" } };
}

function hasUnappliedEdits(installed: Installed, { walls, settings }: BoxFiles): boolean {
  const compared = ({ agent, model, agents = {}, git }: Settings | Installed) => [agent, model, agents, git];
  return !isDeepStrictEqual([installed.walls, compared(installed)], [walls.value, compared(settings.value)]);
}

async function start(options: Options): Promise<void> {
  if (options.from !== undefined)
    return (await import("../../backups/cli/start-from.ts")).startFromArchive(options.from, options);
  const named = options.box === undefined ? undefined : checkedBoxName(options.box);
  const source = options.repo === undefined ? undefined : await resolveSource(options.repo);
  // A wrong file is refused before an engine is installed or started for it.
  const home = resolveHome(process.env);
  readBoxFiles(home.defaults);
  const likelyName = named ?? source?.name;
  if (likelyName) readBoxFiles(boxFolder(home, likelyName));

  const envFile = await readNamedEnvFile(options.envFile);

  const { host, target } = await openTarget(home, { name: named, source }, options);
  const { name } = target;
  const left = "The steps that are done are kept. Once it has a warden, the box comes up even without this command.";
  await runLongCommand({ ...host, box: name, activity: "starting", left }, async () => {
    // The steps are redrawn in place, so warnings wait for the end, even if a later step fails.
    const warnings: (string | Failure)[] = [];
    const onWarning = (warning: string | Failure) => warnings.push(warning);
    const { launch, files } = await plan(host, target, options, onWarning);
    rememberBox(home, knownHost(host.engine.endpoint), { name, source: launch.source });
    saveIfMissing(files.walls);
    (options.setup === undefined && !isAsked(options) ? saveIfMissing : saveFile)(files.settings);
    refuseMissingWalls(host, { walls: launch.installed.walls, path: files.walls.path });
    await fitPodIfAny(host, launch.installed.walls, { mayShrink: true });
    protectSettings(files.settings, launch.previous?.installed.project.env);
    const offer = launch.previous
      ? undefined
      : { folder: target.source?.folder, mayAsk: !options.yes && !options.json };
    const beforeSetup = await envFileStep({ engine: host.engine, box: name, source: launch.source }, envFile, offer);
    const onFailure = (text: string) => onWarning(`Warning: ${text} ${updateAdvice(commandFor(name, "rebuild"))}`);
    const updates = launch.previous ? [] : [updateStep(host, launch.installed, { onlyIfOld: true, onFailure })];
    const around = { settingsPath: files.settings.path, before: updates };
    const { steps } = await launchAndSetUp(host, { ...launch, onWarning, beforeSetup }, around).finally(() => {
      for (const each of warnings) each instanceof Failure ? reportWarning(each) : note(plainLine(each));
    });

    const { walls, project } = launch.installed;
    if (project.folder || target.source?.folder) {
      const folder = plainLine(posix.join(PATHS.workspace, project.folder ?? ""));
      note(
        `The whole checkout was copied into the box, and the agent starts in ${folder}. To change that, set project.folder in box.toml.`,
      );
    }
    if (!launch.previous) await suggestContainers(host.engine, launch.installed);
    await suggestGitLogin(host.engine, launch.installed);
    const shortage = findMemoryShortage(host.facts, walls.limits);
    if (shortage) note(`Warning: ${shortage.cause} ${shortage.next}`);
    if (hasUnappliedEdits(launch.installed, files)) {
      note(`Your edits in ${boxFolder(home, name)} are not applied yet. Apply them with ${commandFor(name, "apply")}.`);
    }
    if (options.json) return sayJson({ name, state: "running", wallsFile: files.walls.path, steps });
    say(`The box "${name}" is running. Its walls are in ${files.walls.path}.`);
    say(
      `Give it work with ${commandFor(name, 'task add "TEXT"')}, or open ${AGENTS[launch.installed.agent].name} with ${commandFor(name, "launch")}.`,
    );
  });
  if (!options.json && !options.yes) await offerShortcut(home);
}

export function define(command: Command): void {
  command
    .option("--repo <url|path>", "the repository of a new box: cloned, or copied with its uncommitted changes")
    .addOption(onOption("run the box on this Kubernetes cluster"))
    .option("--from <file>", "create a box from a file written by `snapshots export`")
    .addOption(agentOption("the agent that works in this box").conflicts("from"))
    .addOption(providerOption("the provider of its model").conflicts("from"))
    .addOption(modelOption("the model that it asks for").conflicts("from"))
    .option("--daily-cap <usd>", 'for a new box: its daily spending cap in US dollars, or "off"', dailyCap)
    .addOption(
      new Option("--containers", "for a new box: let it run containers, in an unprivileged sidecar").conflicts("from"),
    )
    .option("--git-name <name>", "for a new box: the name on its commits", identityOption("name"))
    .option("--git-email <address>", "for a new box: the email address on its commits", identityOption("email"))
    .addOption(
      new Option("--setup <command>", 'the command that installs the dependencies, or "" for none').conflicts("from"),
    )
    .addOption(
      new Option("--env-file <path>", "give the box the variables in this file, which the agent can read").conflicts(
        "from",
      ),
    )
    .option("--no-devcontainer", "for a new box: ignore the checkout's devcontainer.json")
    .option("-y, --yes", `${YES_TO_ENGINE}; also accept the image, build and features of devcontainer.json`)
    .action(start);
}
