// A stand-in for the hosts that mise downloads from. The programs in it are real: conda-forge's builds, packed as
// their makers pack theirs.
import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { runProgram } from "../../src/lib/program.ts";
import { withScratchFolder } from "../../src/lib/scratch-folder.ts";
import { shortHash } from "../../src/lib/short-hash.ts";
import { CACHE } from "../layout.ts";
import { hosts } from "./hosts.ts";
import script from "./toolchain-hosts.sh?raw";

export const SERVED = { node: "24.16.0", python: "3.14.8", uv: "0.12.21" };

/** Serves the downloads on web.test, and gives the variables that send a box's mise there. */
export async function serveToolchains(): Promise<Record<string, string>> {
  const versions = Object.values(SERVED);
  const folder = join(CACHE, `toolchains-${shortHash(script, ...versions)}`);
  if (!existsSync(folder)) {
    await withScratchFolder(CACHE, async (cwd) => {
      const next = "The toolchain tests fetch their programs with micromamba. Install it, then try again.";
      // micromamba lists each environment that it makes under HOME.
      const env = { ...process.env, HOME: cwd };
      await runProgram("bash", ["-euo", "pipefail", "-c", script, "fill", ...versions], { cwd, env, next });
      // Another lab may have been quicker.
      if (!existsSync(folder)) renameSync(join(cwd, "hosts"), folder);
    });
  }
  await hosts.web.publishFolder(folder);
  return {
    MISE_URL_REPLACEMENTS: JSON.stringify({ "regex:^https://([^/]+)/(.*)": "https://web.test/files/$1/$2" }),
    // Only the makers can sign their builds.
    MISE_GITHUB_ATTESTATIONS: "false",
    MISE_PYTHON_GITHUB_ATTESTATIONS: "false",
  };
}
