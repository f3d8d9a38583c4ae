import type { Command } from "commander";
import type { BoxOptions } from "../../cli/options.ts";
import { say, sayJson, sayTable } from "../../cli/output.ts";
import { boxFolder, readBoxFiles } from "../../config/box-files.ts";
import { editSettings } from "../../config/cli/edit-settings.ts";
import { extractSettings, requireInForce } from "../../config/cli/installed-files.ts";
import { packageNameSchema } from "../../config/settings.ts";
import { guessStacks, MANIFEST, MAX_MANIFEST_BYTES, STACK_NAMES, type Stack } from "../../config/stacks.ts";
import { usageFailure } from "../../lib/failure.ts";
import { isTool, withTools } from "../../toolchains/settings.ts";
import { boxOutput } from "./box-output.ts";
import { openBox } from "./open-box.ts";
import manifestsScript from "./read-manifests.sh?raw";

async function show(options: BoxOptions): Promise<void> {
  const { engine, home, box } = await openBox(options);
  const previous = await requireInForce(engine, box.name);
  const {
    stacks = [],
    packages,
    toolchains,
  } = readBoxFiles(boxFolder(home, box.name)).settings?.value ?? extractSettings(previous.installed);
  // The box's files only ever choose among the fixed names, and only as advice.
  const command = ["sh", "-c", manifestsScript, "guess", MANIFEST.source, String(MAX_MANIFEST_BYTES)];
  const listing = box.parts.box === "running" ? await boxOutput(engine, box.name, command) : "";
  const manifests = Object.fromEntries(
    [...listing.matchAll(/([^\0]*)\0([^\0]*)\0/g)].map(([, name, text]) => [name, text]),
  );
  const guessed = guessStacks(manifests);
  if (options.json) return sayJson({ stacks, packages, tools: toolchains.tools, guessed, available: STACK_NAMES });
  const stateOf = (name: Stack) =>
    stacks.includes(name) ? "added" : guessed.includes(name) ? "the repository seems to need it" : "";
  sayTable([
    ...STACK_NAMES.map((name) => [name, stateOf(name)]),
    ...packages.map((name) => [name, "added, as a Debian package"]),
    ...toolchains.tools.map((name) => [name, "added, as a toolchain"]),
  ]);
}

async function change(names: string[], isAdding: boolean, options: BoxOptions): Promise<void> {
  const wrong = names.find((name) => !isTool(name) && !packageNameSchema.safeParse(name).success);
  if (wrong !== undefined)
    throw usageFailure(
      `"${wrong}" is neither a stack, a tool with its version, nor a Debian package's name.`,
      `The stacks are ${STACK_NAMES.join(", ")}. A tool is written as node@24.`,
    );
  const stacks = STACK_NAMES.filter((name) => names.includes(name));
  const packages = names.filter((name) => !stacks.some((stack) => stack === name));
  const tools = names.filter(isTool);
  const edited = <T extends string>(old: T[], named: T[]) =>
    isAdding ? [...new Set([...old, ...named])] : old.filter((name) => !named.includes(name));
  const { box, files } = await editSettings(options, (old) => ({
    ...old,
    stacks: edited(old.stacks ?? [], stacks),
    packages: edited(old.packages, isAdding ? packages.filter((name) => !isTool(name)) : packages),
    toolchains: { ...old.toolchains, tools: withTools(old.toolchains.tools, isAdding ? tools : names, isAdding) },
  }));
  const now = files.settings.value;
  if (options.json) return sayJson({ stacks: now.stacks, packages: now.packages, tools: now.toolchains.tools });
  if (!isAdding)
    say("Removed from box.toml. Packages that are already installed stay until you remove them with apt in the box.");
  else if (box.state === "stopped") say("It will be installed when the box starts.");
  // A tool that could not be had has been warned of.
  else if (tools.length > 0) say("Added to box.toml. The box's data is unchanged.");
  else say("Installed. The box's data is unchanged.");
}

export function define(command: Command): void {
  command
    .command("list", { isDefault: true })
    .description("list the available stacks (languages and tools), and mark those that the repository seems to need")
    .action(show);
  command
    .command("add <names...>")
    .description("add stacks, Debian packages, or tools such as node@24 and uv to a box")
    .action((names, options) => change(names, true, options));
  command
    .command("remove <names...>")
    .description("remove stacks, Debian packages or tools from box.toml")
    .action((names, options) => change(names, false, options));
}
