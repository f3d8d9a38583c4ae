import * as z from "zod";

/** A tool as mise names it, then perhaps a version. Neither can be taken for an option, a path or a git ref. */
export const TOOL = /^((?:[a-z]+:@?)?[a-z0-9][\w./-]{0,99})(?:@(\w[\w.+/*-]{0,63}))?$/i;

/** `[toolchains]` in box.toml. */
export const toolchainSettingsSchema = z.strictObject({
  from_project: z
    .boolean()
    .optional()
    .describe(
      "Install the versions that the project's own files ask for, such as .nvmrc. If unset, a box keeps the choice that it has, and a new walled box installs them.",
    ),
  tools: z
    .array(z.string().regex(TOOL, 'must be names of tools, such as "node@24" or "uv"'))
    .max(100)
    .default([])
    .describe('Tools to install, such as "node@24" or "uv". These outrank the project\'s files.'),
});
export type ToolchainSettings = z.output<typeof toolchainSettingsSchema>;

export const usesToolchains = (settings: ToolchainSettings | undefined) =>
  settings !== undefined && (settings.from_project === true || settings.tools.length > 0);

const ALIASES = new Map([
  ["nodejs", "node"],
  ["golang", "go"],
]);

/** The name that mise knows, without the version. */
export function toolName(text: string): string {
  const name = TOOL.exec(text)?.[1] ?? text;
  return ALIASES.get(name) ?? name;
}

/** Debian has no package of these names. */
const NOT_IN_DEBIAN = ["uv", "pnpm", "yarn", "bun", "deno", "poetry"];

/** Whether `stack add` takes this word for a tool, rather than for a stack or a Debian package. */
export const isTool = (word: string) => TOOL.test(word) && (word.includes("@") || NOT_IN_DEBIAN.includes(word));

/** A box has one version of each tool, so a tool that is named again replaces its old entry. */
export function withTools(old: string[], named: string[], isAdding: boolean): string[] {
  const byName = new Map(old.map((tool) => [toolName(tool), tool]));
  for (const tool of named) {
    if (isAdding) byName.set(toolName(tool), tool);
    else byName.delete(toolName(tool));
  }
  return [...byName.values()];
}
