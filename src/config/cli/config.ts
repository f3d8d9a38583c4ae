import { Argument, type Command } from "commander";
import { commandFor, openBox } from "../../box/cli/open-box.ts";
import { agrees } from "../../cli/ask.ts";
import { findEditor, runEditor } from "../../cli/editor.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, reportError, say, sayJson } from "../../cli/output.ts";
import { changesBetween } from "../../lib/changes.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import { wallsSchema } from "../../policy/schema.ts";
import { shownSetting } from "../../secrets/project-env.ts";
import { boxFolder, readBoxFiles, saveIfMissing } from "../box-files.ts";
import { type ConfigKey, findKey, SETTING_KEYS, setKey } from "../keys.ts";
import { settingsSchema } from "../settings.ts";
import { valueAt } from "../toml-edit.ts";
import { inlineToml } from "../toml-template.ts";
import { addApplyOptions, reportApplied } from "./apply.ts";
import { type InstallOptions, installFiles } from "./install-files.ts";
import { installedFiles, requireInForce } from "./installed-files.ts";

async function get(typed: string | undefined, options: BoxOptions): Promise<void> {
  const key = typed === undefined ? undefined : findKey(typed);
  const { engine, home, box } = await openBox(options);
  const applied = installedFiles(home, await requireInForce(engine, box.name));
  const { walls = applied.walls, settings = applied.settings } = readBoxFiles(boxFolder(home, box.name));
  const read = ({ file, path }: ConfigKey) => {
    const own = { walls, settings }[file];
    const [key, value] = [path.join("."), valueAt(own.value, path) ?? null];
    // A variable that is asked for by its own name is printed, whatever it holds.
    return { key, value: typeof value === "string" ? value : shownSetting(key, value), file: own.path };
  };
  const unapplied = changesBetween(applied.walls.value, walls.value).map((change) => change.key);
  if (unapplied.length > 0)
    note(`Edited in walls.toml but not applied yet: ${unapplied.join(", ")}. Run ${commandFor(box.name, "apply")}.`);
  if (!key) {
    const all = SETTING_KEYS.map(read);
    if (options.json) return sayJson({ name: box.name, settings: all });
    const lines = all.map(({ key, value }) =>
      value === null ? `# ${key} is not set` : `${key} = ${inlineToml(value)}`,
    );
    return say(lines.join("\n"));
  }
  const setting = read(key);
  if (options.json) sayJson({ name: box.name, ...setting });
  else if (setting.value === null) note(`${setting.key} is not set.`);
  else say(typeof setting.value === "string" ? setting.value : inlineToml(setting.value));
}

async function set(typed: string, words: string[], options: InstallOptions): Promise<void> {
  const { file, path } = findKey(typed);
  const opened = await openBox(options);
  const result = await installFiles(opened, { ...options, keepWalls: file === "settings" }, (own, installed) => {
    if (file === "settings") return { ...own, settings: setKey(own.settings, settingsSchema, path, words) };
    const walls = setKey(own.walls, wallsSchema, path, words);
    // With --yes, an edit that was forgotten in the file would otherwise be applied unseen.
    const other = changesBetween(installed.walls, own.walls.value).find(
      ({ key }) => !`${key}.`.startsWith(`${path.join(".")}.`),
    );
    if (!other) return { ...own, walls };
    throw new Failure(`${walls.path} has an edit of ${other.key} that is not applied yet. Nothing was changed.`, {
      next: `Run ${commandFor(opened.box.name, "apply")} first, or undo that edit.`,
    });
  });
  reportApplied(result, options);
}

/** The owner's own file is edited, so nothing typed is lost. It has no effect on the box until it is applied. */
async function edit(which: string, options: InstallOptions): Promise<void> {
  const editor = findEditor();
  if (!editor) throw usageFailure("There is no terminal to open an editor in.", "Use `walledbox config set`.");
  const { engine, home, box } = await openBox(options);
  const keepWalls = which.startsWith("box");
  const file = installedFiles(home, await requireInForce(engine, box.name))[keepWalls ? "settings" : "walls"];
  saveIfMissing(file);
  const kept = `Your edits are kept in ${file.path}, but are not applied.`;
  while (await runEditor(editor, file.path)) {
    try {
      return reportApplied(await installFiles(await openBox({ box: box.name }), { ...options, keepWalls }), options);
    } catch (error) {
      process.exitCode = reportError(error);
      if (process.exitCode !== 2 || !(await agrees("Edit the file again?", false))) return note(kept);
      process.exitCode = 0;
    }
  }
  throw new Failure(`The editor (${editor}) failed. ${kept}`, {
    next: `Run ${commandFor(box.name, "apply")} to apply them.`,
  });
}

export function define(command: Command): void {
  command
    .command("get", { isDefault: true })
    .description("print a setting from walls.toml or box.toml, or all of them")
    .argument("[key]", "a dotted key, such as limits.memory")
    .action(get);
  addApplyOptions(command.command("set"))
    .description("change a setting and apply it; a change to the walls asks for confirmation")
    .argument("<key>", "a dotted key, such as limits.memory")
    .argument("<value...>", "the new value; for a list, all of its items, or [] for none")
    .action(set);
  addApplyOptions(command.command("edit"))
    .description("open a config file in $VISUAL or $EDITOR, then apply it")
    .addArgument(
      new Argument("[file]", "which file").choices(["walls", "box", "walls.toml", "box.toml"]).default("walls"),
    )
    .action(edit);
}
