import { join } from "node:path";
import { fetchNpmTarball } from "../../lib/npm-tarball.ts";
import type { Agent } from "../agent.ts";
import { AGENT_PACKAGES, AGENT_VERSION } from "./release.ts";

/** Gives the path of Claude Code's checked tarball. */
export const downloadAgent: Agent["download"] = (cache, architecture, options) => {
  const tarball = join(cache, `claude-code-${AGENT_VERSION}-${architecture}.tgz`);
  return fetchNpmTarball({ ...AGENT_PACKAGES[architecture], version: AGENT_VERSION }, tarball, options);
};
