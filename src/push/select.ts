// The box's answer only ever takes commits away from what the owner's tips lead to. It reaches git as a list of ids, in a
// scratch repository that has none of the owner's config, hooks or remotes.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Copy, Original } from "../checkout/copy.ts";
import { joinRecords } from "../checkout/git.ts";
import { idsAfter } from "./protocol.ts";

const MAX_IDS = 20_000;

/** The commits that a repository in the box says it has, and those among them whose parents it lacks. */
export type Survey = { commits: string[]; shallow: string[] };

export function parseSurvey(answer: string): Survey {
  const lines = answer.split("\n");
  const ids = (prefix: string) => [...new Set(idsAfter(prefix, lines))].slice(0, MAX_IDS);
  return { commits: ids(""), shallow: ids("shallow ") };
}

async function revList(borrowing: Copy, options: string[], revisions: string[]): Promise<string[]> {
  const listed = await borrowing.git(["rev-list", ...options, "--stdin"], joinRecords(revisions, "\n"));
  return listed.toString().split("\n").slice(0, -1);
}

/** What the box lacks of the history of `tips`. `borrowing` is a scratch repository with the owner's objects in view. */
export async function selectCommits({ commonFolder }: Original, borrowing: Copy, tips: string[], survey: Survey) {
  const file = join(commonFolder, "shallow");
  const ownShallow = new Set(existsSync(file) ? readFileSync(file, "utf8").match(/^\w+$/gm) : []);
  const stopAt = (commits: Iterable<string>) =>
    writeFileSync(join(borrowing.gitFolder, "shallow"), joinRecords([...commits], "\n"));
  const [shared, boxShallow] = await Promise.all([survey.commits, survey.shallow].map(borrowing.findObjects));

  // Where the box's history is cut off and the owner's is not, the rest is sent, so that git can relate the branches.
  stopAt(ownShallow);
  const cut = new Set(boxShallow?.filter((commit) => !ownShallow.has(commit)));
  const history = cut.size > 0 ? await revList(borrowing, ["--parents"], tips) : [];
  const deepened = history.map((line) => line.split(" ")).filter(([commit = ""]) => cut.has(commit));

  stopAt([...ownShallow, ...cut]);
  const parents = deepened.flatMap((line) => line.slice(1));
  const revisions = [...tips, ...parents, ...(shared ?? []).map((commit) => `^${commit}`)];
  const commits = await revList(borrowing, [], revisions);
  return {
    revisions,
    commits,
    shallow: commits.filter((commit) => ownShallow.has(commit)),
    deepened: deepened.map(([commit = ""]) => commit),
  };
}

export type Selection = Awaited<ReturnType<typeof selectCommits>>;
