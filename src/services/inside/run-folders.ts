import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

const RULE_FOLDERS = ["/usr/lib/tmpfiles.d", "/etc/tmpfiles.d"];
const FOLDER_RULE = /^[dD]!?[ \t]+((?:\/var)?\/run\/[^\s%]+)[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)/gm;

/** /run starts empty, and there is no systemd to make the folders that packages such as PostgreSQL declare in it. */
export function makeRunFolders(): void {
  const files = RULE_FOLDERS.filter(existsSync).flatMap((folder) =>
    readdirSync(folder).map((name) => join(folder, name)),
  );
  for (const file of files.filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())) {
    for (const [, path = "", ...fields] of readFileSync(file, "utf8").matchAll(FOLDER_RULE)) {
      const flags = ["--mode", "--owner", "--group"].flatMap((flag, index) =>
        fields[index] === "-" ? [] : `${flag}=${fields[index]}`,
      );
      if (!existsSync(path)) spawnSync("install", ["-d", ...flags, path]);
    }
  }
}
