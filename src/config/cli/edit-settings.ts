import { openBox } from "../../box/cli/open-box.ts";
import { changesBetween } from "../../lib/changes.ts";
import type { BoxFiles } from "../box-files.ts";
import { type Settings, settingsSchema } from "../settings.ts";
import { setInToml } from "../toml-edit.ts";
import { parseToml } from "../toml-file.ts";
import { type InstallOptions, installFiles } from "./install-files.ts";

/** Changes box.toml and applies that change. An unapplied edit of walls.toml stays unapplied. */
export async function editSettings(options: InstallOptions, change: (settings: Settings) => Settings) {
  const opened = await openBox(options);
  const edit = (own: BoxFiles) => {
    const { path, text, value } = own.settings;
    const changes = changesBetween(value, change(value));
    const edited = changes.reduce((toml, { key, to }) => setInToml(toml, key.split("."), to), text);
    return { ...own, settings: parseToml(path, edited, settingsSchema) };
  };
  return { ...opened, ...(await installFiles(opened, { ...options, keepWalls: true }, edit)) };
}
