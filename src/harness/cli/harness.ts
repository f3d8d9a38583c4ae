import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Command } from "commander";
import { boxOutput } from "../../box/cli/box-output.ts";
import { openBox, openRunningBox } from "../../box/cli/open-box.ts";
import { note, say, sayJson, sayTable } from "../../cli/output.ts";
import { editSettings } from "../../config/cli/edit-settings.ts";
import type { InstallOptions } from "../../config/cli/install-files.ts";
import { requireInstalled } from "../../config/cli/installed-files.ts";
import { resolveHome } from "../../config/home.ts";
import { pluginFolder } from "../../lib/package-files.ts";
import { shortTime } from "../../lib/plain-text.ts";
import { readInvariantsFile } from "../folder.ts";
import { hashOfInstalled, readyForBox } from "../install.ts";
import { parseInvariants } from "../invariants.ts";
import { readLocalHarness } from "../local.ts";
import { IN_BOX, localPlaces } from "../places.ts";
import type { HarnessSettings } from "../settings.ts";
import { EVENT_FILES, MAX_EVENT_FILE_BYTES } from "../state.ts";
import { computeStats } from "../stats.ts";
import { describeInvariant } from "../wording.ts";
import { isAboutPlugin, LOCAL_HELP } from "./is-local.ts";
import { describeHarness } from "./status.ts";
import tailScript from "./tail-files.sh?raw";

type Options = InstallOptions & { local?: boolean };

async function show(options: Options): Promise<void> {
  const read = async () => {
    if (await isAboutPlugin(options)) return readLocalHarness(pluginFolder(), process.env).harness;
    const { engine, box } = await openBox(options);
    return readyForBox((await requireInstalled(engine, box.name)).harness);
  };
  const { enabled, hash, invariants, consent, roles } = await read();
  const { json, words } = describeHarness(resolveHome(process.env), enabled ? hash : undefined);
  const plugin = pluginFolder();
  if (options.json)
    return sayJson({ ...json, invariants: invariants.length, consent, roles: Object.keys(roles), plugin });
  const details = [
    ["Invariants", String(invariants.length)],
    ["Roles", Object.keys(roles).join(", ")],
    ["Consent", consent],
  ];
  sayTable([["Harness", words], ...(enabled ? details : []), ["Plugin", plugin]]);
}

function lint(file: string, options: Options): void {
  const { invariants, warnings } = parseInvariants(readInvariantsFile(file));
  if (invariants.length === 0) warnings.push("the file holds no rule");
  for (const warning of warnings) note(`${file}: ${warning}`);
  const totals = `Invariants: ${invariants.length}. Warnings: ${warnings.length}.`;
  if (options.json) sayJson({ invariants, warnings });
  else say([...invariants.map(describeInvariant), totals].join("\n"));
}

async function eventLines(options: Options): Promise<string> {
  if (await isAboutPlugin(options)) {
    const paths = EVENT_FILES.map((name) => join(localPlaces(process.env).stateFolder, name));
    return paths.map((path) => (existsSync(path) ? readFileSync(path, "utf8") : "")).join("\n");
  }
  const { engine, box } = await openRunningBox(options, ["box"]);
  const paths = EVENT_FILES.map((name) => `${IN_BOX.stateFolder}/${name}`);
  return boxOutput(engine, box.name, ["sh", "-c", tailScript, "stats", String(2 * MAX_EVENT_FILE_BYTES), ...paths]);
}

async function stats(options: Options): Promise<void> {
  const counts = computeStats(await eventLines(options));
  if (options.json) return sayJson(counts);
  if (!counts.since) return say("The harness has not shown a rule or blocked an action yet.");
  const topics = {
    Shown: counts.drawn,
    "Shown on": counts.drawnOn,
    Blocked: counts.blocked,
    Asked: counts.asked,
    Reviews: counts.reviews,
  };
  const rows = Object.entries(topics).flatMap(([topic, byName]) =>
    Object.entries(byName).map(([name, count], index) => [index === 0 ? topic : "", name, String(count)]),
  );
  say(`Since ${shortTime(counts.since)} UTC`);
  sayTable(rows);
}

export async function switchHarness(change: Partial<HarnessSettings>, options: Options): Promise<void> {
  const { home, installed } = await editSettings(options, (settings) => ({
    ...settings,
    harness: { ...settings.harness, ...change },
  }));
  const { json, words } = describeHarness(home, hashOfInstalled(installed.harness));
  if (options.json) sayJson(json);
  else say(`From the next session, the harness is ${words}.`);
}

export function define(command: Command): void {
  const sub = (name: string, description: string, isDefault = false) =>
    command.command(name, { isDefault }).description(description);
  const switching = (name: string, description: string) =>
    sub(name, description)
      .option("--unevaluated", "accept a harness that has not passed an eval")
      .option("-y, --yes", "do not ask for confirmation");

  sub("status", "show which harness is in use, and whether it has passed an eval", true)
    .option("--local", LOCAL_HELP)
    .action(show);
  sub("lint <file>", "check a file of invariants (the agent's working rules) for mistakes").action(lint);
  sub("stats", "count the rules shown to the agent and the actions blocked")
    .option("--local", LOCAL_HELP)
    .action(stats);
  switching("on", "switch a box's harness on").action((options) => switchHarness({ enabled: true }, options));
  switching("off", "switch a box's harness off").action((options) => switchHarness({ enabled: false }, options));
  switching("use [folder]", "use your own harness in a box, or the built-in one if no folder is given").action(
    (folder, options) => switchHarness({ enabled: true, folder: folder ? resolve(folder) : "" }, options),
  );
}
