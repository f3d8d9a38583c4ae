// npm's `prepare` step. Its shape works around npm 11's global installs from git (npm/cli#8440, npm/cli#3692).
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = realpathSync(fileURLToPath(new URL("..", import.meta.url)));

// A global install runs this step without first installing the build's own tools.
if (!existsSync(join(root, "node_modules/esbuild"))) {
  const local = ["--global=false", "--location=project", "--prefix", "."];
  execFileSync("npm", ["ci", ...local, "--include=dev", "--ignore-scripts"], { cwd: root, stdio: ["ignore", 2, 2] });
}

await import("./build.mjs");

// While it prepares a clone, npm links the global folder to that clone, then unpacks through the link and deletes it.
const prefix = process.env.npm_config_global_prefix ?? process.env.npm_config_prefix;
if (process.env._PACOTE_NO_PREPARE_ && prefix) {
  const installed = join(prefix, "lib/node_modules/walledbox");
  const isLink = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
  if (isLink && existsSync(installed) && realpathSync(installed) === root) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}
