// What is new on each ref that a pull changed: the subjects of its commits, and the files that they change.
import { splitLines } from "../../../lib/lines.ts";
import { DATED } from "../../ref-names.ts";
import type { Brought } from "./bring-refs.ts";
import { askGit, excluding, isAncestor } from "./owner-git.ts";

const MAX_DESCRIBED_REFS = 20;
const MAX_COMMITS = 20;
const MAX_FILES = 20;
/** A small commit can unfold into any number of files. */
const COMPARE_WITHIN_MS = 10_000;

/** The counts of lines are null for a binary file. */
type FileChange = { path: string; added: number | null; removed: number | null };
type Diffstat = { files: FileChange[]; fileCount: number; added: number; removed: number };

export type PulledRef = {
  ref: string;
  commit: string;
  change: "new" | "updated" | "none";
  /** The box moved it to a commit that does not follow the earlier one. */
  isRewritten?: boolean;
  /** The newest of the commits that are new to the checkout, and that are not listed for an earlier ref. */
  commits?: { id: string; subject: string }[];
  commitCount?: number;
  /** Null if the files could not be compared. */
  diffstat?: Diffstat | null;
};

async function compare(folder: string, base: string | undefined, tip: string): Promise<Diffstat> {
  const from = base ?? (await askGit(folder, ["hash-object", "-t", "tree", "--stdin"])).trim();
  const numstat = ["diff-tree", "-r", "-z", "--numstat", "--no-renames", "--no-ext-diff", "--no-textconv", from, tip];
  const listed = await askGit(folder, numstat, [], AbortSignal.timeout(COMPARE_WITHIN_MS));
  const count = (text = "-") => (text === "-" ? null : Number(text));
  const files = [...listed.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]*)\0/g)].map(([, added, removed, path = ""]) => ({
    path,
    added: count(added),
    removed: count(removed),
  }));
  const sum = (key: "added" | "removed") => files.reduce((total, file) => total + (file[key] ?? 0), 0);
  return { files: files.slice(0, MAX_FILES), fileCount: files.length, added: sum("added"), removed: sum("removed") };
}

async function describeCommits(folder: string, name: string, tip: string, seen: Set<string>) {
  const walk = (...options: string[]) => askGit(folder, ["rev-list", ...options, "--stdin"], [tip, ...excluding(seen)]);
  const line = splitLines(await walk("--first-parent", "--parents"));
  if (line.length === 0) return { commits: [], commitCount: 0 };
  // A stash's other parents are git's own bookkeeping.
  const which = /^@(stash|.*autostash)/.test(name) ? ["--first-parent"] : [];
  const subjects = await walk(...which, `--max-count=${MAX_COMMITS}`, "--format=%H %<(200,trunc)%s");
  return {
    commits: [...subjects.matchAll(/^(\w{40,64}) ([^\n]*)/gm)].map(([, id = "", subject = ""]) => ({
      id,
      subject: subject.trimEnd(),
    })),
    commitCount: Number(await walk(...which, "--count")),
    diffstat: await compare(folder, line.at(-1)?.split(" ")[1], tip).catch(() => null),
  };
}

export async function describeRefs({ folder, prefix, all, before, wanted }: Brought): Promise<PulledRef[]> {
  const stashes = await askGit(folder, ["rev-list", "--walk-reflogs", "refs/stash", "--"]).catch(() => "");
  const seen = new Set([...all.values(), ...splitLines(stashes)]);
  const described: PulledRef[] = [];
  let room = MAX_DESCRIBED_REFS;
  for (const [name, commit] of wanted) {
    const earlier = before.get(name);
    const pulled: PulledRef = {
      ref: `${prefix}${name}`,
      commit,
      change: !earlier ? "new" : earlier === commit ? "none" : "updated",
    };
    described.push(pulled);
    if (pulled.change === "none") continue;
    if (earlier && !name.startsWith("@") && !DATED.test(name))
      pulled.isRewritten = !(await isAncestor(folder, earlier, commit));
    if (seen.has(commit)) Object.assign(pulled, { commits: [], commitCount: 0 });
    else if (room-- > 0) {
      Object.assign(pulled, await describeCommits(folder, name, commit, seen));
      seen.add(commit);
    }
  }
  return described;
}
