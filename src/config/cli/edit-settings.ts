import { dirname } from "node:path";
import { openBox } from "../../box/cli/open-box.ts";
import { type BoxFiles, settingsFile } from "../box-files.ts";
import type { Settings } from "../settings.ts";
import { type InstallOptions, installFiles } from "./install-files.ts";

/** Changes box.toml and installs that change. An edit of walls.toml that waits for `install` is left waiting. */
export async function editSettings(options: InstallOptions, change: (settings: Settings) => Settings) {
  const opened = await openBox(options);
  const edit = (own: BoxFiles) => ({
    ...own,
    settings: settingsFile(dirname(own.settings.path), change(own.settings.value)),
  });
  return { ...opened, ...(await installFiles(opened, { ...options, keepWalls: true }, edit)) };
}
