import { createHash } from "node:crypto";
import { createReadStream, existsSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { Failure } from "../../lib/failure.ts";
import { runProgram } from "../../lib/program.ts";
import { withScratchFolder } from "../../lib/scratch-folder.ts";
import type { Agent } from "../agent.ts";
import { AGENT_PACKAGES, AGENT_VERSION } from "./release.ts";

async function hasChecksum(path: string, sha512: string): Promise<boolean> {
  const hash = createHash("sha512");
  await pipeline(createReadStream(path), hash);
  return hash.digest("base64") === sha512;
}

/** Gives the path of Claude Code's checked tarball. npm fetches it, so the owner's registry, proxy and CAs apply. */
export const downloadAgent: Agent["download"] = async (cache, architecture, { signal, env }) => {
  const { name, sha512 } = AGENT_PACKAGES[architecture];
  const tarball = join(cache, `claude-code-${AGENT_VERSION}-${architecture}.tgz`);
  if (existsSync(tarball) && (await hasChecksum(tarball, sha512))) return tarball;

  return withScratchFolder(cache, async (scratch) => {
    const args = ["pack", `${name}@${AGENT_VERSION}`, "--ignore-scripts", "--fetch-retries=0", "--loglevel=error"];
    const next = `Check that \`npm view ${name}@${AGENT_VERSION}\` works, then try again.`;
    await runProgram("npm", args, { cwd: scratch, signal, env, next });
    const fetched = join(scratch, readdirSync(scratch).find((file) => file.endsWith(".tgz")) ?? "missing");
    if (!(await hasChecksum(fetched, sha512))) {
      const cause = `The download of ${name} ${AGENT_VERSION} does not match its pinned checksum, and was not used.`;
      throw new Failure(cause, { next: "Check which registry npm uses (`npm config get registry`)." });
    }
    renameSync(fetched, tarball);
    return tarball;
  });
};
