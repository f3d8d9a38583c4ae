import { PATHS } from "../box/paths.ts";
import type { SessionEnd } from "../journal/entry.ts";
import { shortened } from "../lib/plain-text.ts";
import listCommits from "./list-commits.sh?raw";

const MAX_COMMITS = 100;

/** The repository as it was before a session. The default folder is the box's own repository. */
export type Baseline = { tips: string[]; folder?: string; sinceMs: number };

/** Lists the commits since on any branch, and on the HEAD of any worktree, detached or not. */
export function listCommitsCommand({ tips, folder = PATHS.workspace, sinceMs }: Baseline) {
  const args = [folder, String(Math.floor(sinceMs / 1000)), String(MAX_COMMITS)];
  return { command: ["sh", "-c", listCommits, "commits", ...args], input: tips.map((tip) => `${tip}\n`).join("") };
}

export function parseCommits(output: string): SessionEnd["commits"] {
  const matches = [...output.matchAll(/^([0-9a-f]{40,64}) (.*)$/gm)].slice(0, MAX_COMMITS);
  return matches.map(([, id = "", subject = ""]) => ({ id, subject: shortened(subject.trimEnd(), 200) }));
}
