import { chmodSync, existsSync } from "node:fs";
import { note } from "../../cli/output.ts";
import type { BoxFiles } from "../../config/box-files.ts";
import { listTokens } from "../project-env.ts";

/** Closes a box.toml to other users if it holds a token, or held one before, which its backup then does. */
export function protectSettings({ path, value }: BoxFiles["settings"], envBefore: Record<string, string> = {}): void {
  const [now, before] = [listTokens(value.project.env), listTokens(envBefore)];
  if (now.length + before.length === 0) return;
  for (const file of [path, `${path}.bak`]) if (existsSync(file)) chmodSync(file, 0o600);
  for (const name of now.filter((each) => !before.includes(each)))
    note(
      `project.env.${name} looks like a secret. \`walledbox secret set ${name}\` would keep it out of box.toml and out of the logs.`,
    );
}
