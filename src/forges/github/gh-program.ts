import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { chmod, readFile, rename } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { Failure } from "../../lib/failure.ts";
import { runProgram } from "../../lib/program.ts";
import { withScratchFolder } from "../../lib/scratch-folder.ts";

/** Debian's gh asks GitHub for fields that it now rejects, so the box gets this one. */
export const GH_VERSION = "2.102.0";

/** Of the archives in GitHub's own release. */
const RELEASE_SHA256 = {
  amd64: "bb766f710eef8ede859c18578c72c327597cd4c8a85b06001b1f3843c6019386",
  arm64: "7862c86c72f43df3a2d93ddde6f473285b4e2af61b494849846827e513ef6484",
};
/** Of the program in conda-forge's linux-64 package. */
const CONDA_FORGE_SHA256 = "1df795085193209cabb66104ba1cbb85d45e5d26b9b2bbe146e7617080756d0e";

type Architecture = keyof typeof RELEASE_SHA256;
type Options = {
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  onOutput?: (text: string) => void;
  /** In place of the pinned checksum of the release's archive. */
  releaseSha256?: string;
};

async function verify(file: string, sha256: string): Promise<void> {
  const actual = hash("sha256", await readFile(file));
  if (actual === sha256) return;
  throw new Failure(`The download of gh ${GH_VERSION} has the checksum ${actual}, and not ${sha256}.`, {
    next: "Check whether a proxy or mirror changes downloads, then try again.",
  });
}

async function fromRelease(architecture: Architecture, work: string, options: Options): Promise<string> {
  const name = `gh_${GH_VERSION}_linux_${architecture}`;
  const archive = join(work, "gh.tar.gz");
  const url = `https://github.com/cli/cli/releases/download/v${GH_VERSION}/${name}.tar.gz`;
  const next = "Check that this machine can reach github.com, then try again.";
  // Without the last two, a download that stalls would never end.
  const limits = ["--connect-timeout", "20", "--speed-limit", "1", "--speed-time", "60"];
  await runProgram("curl", ["-fsSL", ...limits, "-o", archive, url], { ...options, next });
  await verify(archive, options.releaseSha256 ?? RELEASE_SHA256[architecture]);
  await runProgram("tar", ["-xzf", archive, "-C", work, `${name}/bin/gh`], options);
  return join(work, name, "bin", "gh");
}

async function fromCondaForge(work: string, options: Options): Promise<string> {
  const place = ["--root-prefix", join(work, "root"), "--prefix", join(work, "gh"), "--platform", "linux-64"];
  const source = ["--override-channels", "--channel", "conda-forge", "--no-deps", `gh=${GH_VERSION}`];
  // micromamba lists each environment that it makes under HOME.
  const env = { ...(options.env ?? process.env), HOME: work };
  await runProgram("micromamba", ["create", "--yes", "--quiet", ...place, ...source], { ...options, env });
  const program = join(work, "gh", "bin", "gh");
  await verify(program, CONDA_FORGE_SHA256);
  return program;
}

/**
 * The path of gh for Linux, fetched into `cacheFolder` unless it is there. A machine that has micromamba may reach
 * only package mirrors, so there conda-forge comes first.
 */
export async function fetchGh(architecture: Architecture, cacheFolder: string, options: Options = {}): Promise<string> {
  const cached = join(cacheFolder, `gh-${GH_VERSION}-${architecture}`);
  if (existsSync(cached)) return cached;
  const path = (options.env ?? process.env).PATH ?? "";
  const hasMicromamba = path.split(delimiter).some((folder) => existsSync(join(folder, "micromamba")));
  return withScratchFolder(cacheFolder, async (work) => {
    const program =
      hasMicromamba && architecture === "amd64"
        ? await fromCondaForge(work, options).catch((error) => {
            options.signal?.throwIfAborted();
            options.onOutput?.(`conda-forge did not give gh (${error}). Trying GitHub's release.\n`);
            return fromRelease(architecture, work, options);
          })
        : await fromRelease(architecture, work, options);
    await chmod(program, 0o755);
    await rename(program, cached);
    return cached;
  });
}
