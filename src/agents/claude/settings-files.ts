import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isObject } from "../../lib/is-object.ts";
import { tryParseJson } from "../../lib/lines.ts";
import { orElse } from "../../lib/or-else.ts";
import { asObject } from "./seeded-state.ts";

/** One entry of a settings file, such as `hooks.Stop`. Values can be secrets, so only permission rules are kept. */
export type Setting = { file: string; key: string; rule?: string };

/** The key that stands for a whole file that is not a JSON object. */
export const INVALID_FILE = "";

/** Has seed.ts list the settings that apply, as the first line of a session's output. */
export const LIST_SETTINGS_VARIABLE = "WALLEDBOX_LIST_SETTINGS";

type SettingsFile = { file: string; text: string };

/** `trim` also removes a byte order mark, which Claude Code accepts. */
const parseSettings = (text: string) => tryParseJson(text.trim() || "{}");

/**
 * Behind the gate, Claude Code drops these from `env` as the settings of another provider. But the project's own
 * commands may need them, and it passes on those that it was started with.
 */
export function cloudVariables({ text }: SettingsFile): [string, string][] {
  return Object.entries(asObject(asObject(parseSettings(text)).env))
    .filter(([name]) => /^(AWS|AZURE|GOOGLE|GCLOUD|CLOUDSDK)_\w+$/.test(name))
    .map(([name, value]) => [name, String(value)]);
}

export function listSettings({ file, text }: SettingsFile): Setting[] {
  const settings = parseSettings(text);
  if (!isObject(settings)) return [{ file, key: INVALID_FILE }];
  return Object.entries(settings).flatMap(([section, content]) => {
    if (!["permissions", "hooks", "env"].includes(section)) return [{ file, key: section }];
    return Object.entries(asObject(content)).flatMap(([name, value]) => {
      const key = `${section}.${name}`;
      if (section !== "permissions" || !Array.isArray(value)) return [{ file, key }];
      return ["ask", "deny"].includes(name) ? value.map((rule) => ({ file, key, rule: String(rule) })) : [];
    });
  });
}

function repositoryRoot(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return folder === dirname(folder) ? undefined : repositoryRoot(dirname(folder));
}

/** If `folder` is in a linked worktree, Claude Code takes its trust and its local settings from this folder. */
export function findMainCheckout(folder: string): string | undefined {
  const root = repositoryRoot(folder) ?? folder;
  const readPath = (from: string, name: string) =>
    resolve(
      from,
      readFileSync(join(from, name), "utf8")
        .replace(/^gitdir: /, "")
        .trim(),
    );
  const common = orElse(() => readPath(readPath(root, ".git"), "commondir"), "");
  return basename(common) === ".git" ? dirname(common) : undefined;
}

/** The user's and the project's files that Claude Code reads when it starts in `folder`. Later ones outrank earlier. */
export function readSettingsFiles(folder: string, home: string): SettingsFile[] {
  const root = repositoryRoot(folder) ?? folder;
  const local = ".claude/settings.local.json";
  const names = new Map([[join(home, ".claude/settings.json"), "~/.claude/settings.json"]]);
  for (const path of [join(folder, ".claude/settings.json"), join(folder, local)])
    names.set(path, relative(root, path));
  names.set(join(findMainCheckout(folder) ?? root, local), local);
  return [...names].flatMap(([path, file]) =>
    existsSync(path) && statSync(path).isFile() ? [{ file, text: readFileSync(path, "utf8") }] : [],
  );
}
