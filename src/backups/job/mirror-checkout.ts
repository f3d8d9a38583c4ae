// Reads one checkout of the box: its HEAD, and its index and working files as commits.

import { posix } from "node:path";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { fromLatin1 } from "../../lib/latin1.ts";
import { shortened } from "../../lib/plain-text.ts";
import { type CheckoutState, NO_FILES, objectIdSchema, refNameSchema } from "../box-state.ts";
import { isTooLong, type Refs } from "../ref-names.ts";
import { addChanges, type Scan } from "./mirror-changes.ts";
import { locateFrom, MAX_PATH_LENGTH, smallText } from "./mirror-files.ts";
import { type Index, openIndex } from "./mirror-index.ts";
import { makeStandIn, type Reading, type Source } from "./mirror-source.ts";

const MAX_NAMED_FILES = 100;
const AUTOSTASH_FILES = ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"];

/** `path` is what the owner is told. The two folders are paths here. */
export type Place = { path: string; gitFolder: string; folder: string | undefined };

const asId = (text: string) => objectIdSchema.safeParse(text.trim()).data ?? null;

async function readHead(reading: Reading, source: Source, gitFolder: string, refs: Refs) {
  const read = (name: string) => smallText(locateFrom(reading.volumes, gitFolder, name));
  let head = read("HEAD").replace(/^ref:/, "");
  if (source.isReftable) {
    const { ask } = makeStandIn(reading, source.real, gitFolder);
    head = await ask("symbolic-ref", "HEAD").catch(() => ask("rev-parse", "--verify", "HEAD").catch(() => ""));
  }
  const branch = refNameSchema.safeParse(head.trim()).data ?? null;
  const autostash = AUTOSTASH_FILES.map((name) => asId(read(name))).find(Boolean) ?? null;
  const commit = branch ? (refs.get(branch) ?? null) : asId(head);
  // A branch whose name is not recorded counts as a detached HEAD.
  return { branch: branch && isTooLong(branch) ? null : branch, commit, autostash };
}

/** The commits have their parent's date, so that the same files always give the same commit. */
async function commitTrees(index: Index, parent: string | null, trees: { staged: string; uncommitted: string }) {
  const ask = async (args: string[], env?: NodeJS.ProcessEnv) => (await index.run(args, "", env)).toString().trim();
  const header = parent ? await ask(["cat-file", "commit", parent]) : `tree ${await ask(["mktree"])}`;
  const base = /^tree (\w+)/.exec(header)?.[1] ?? "";
  const date = `@${/^committer .* (\d{1,10}) \S+$/m.exec(header)?.[1] ?? 0} +0000`;
  const identity = Object.entries({ NAME: "walledbox", EMAIL: "walledbox@localhost", DATE: date });
  const env = Object.fromEntries(
    identity.flatMap(([key, value]) => ["AUTHOR", "COMMITTER"].map((role) => [`GIT_${role}_${key}`, value])),
  );
  const commit = async (tree: string, subject: string) =>
    tree === base ? null : ask(["commit-tree", ...(parent ? ["-p", parent] : []), "-m", subject, tree], env);
  const compare = async (from: string, to: string) =>
    from === to ? [] : index.list(["diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", from, to]);
  const staged = new Set(await compare(base, trees.staged));
  const names = new Set([...staged, ...(await compare(base, trees.uncommitted))]);
  return {
    staged: await commit(trees.staged, "Staged files in the box"),
    uncommitted: await commit(trees.uncommitted, "Uncommitted files in the box"),
    isStagedApart: staged.size > 0 && (await compare(trees.staged, trees.uncommitted)).some((name) => staged.has(name)),
    files: [...names]
      .sort()
      .slice(0, MAX_NAMED_FILES)
      .map((name) => shortened(fromLatin1(name), MAX_PATH_LENGTH)),
    fileCount: names.size,
  };
}

type ReadSubmodule = (name: string, isTracked: boolean) => Promise<string | null>;

async function readFiles(
  reading: Reading,
  index: Index,
  path: string,
  parent: string | null,
  readSubmodule: ReadSubmodule,
) {
  let entries = await index.entries();
  const conflicts = entries.filter(({ stage }) => stage !== "0");
  if (conflicts.length > 0) {
    await index.change(
      conflicts.map(({ name }) => name),
      conflicts.filter(({ stage }) => stage === "2"),
    );
    entries = await index.entries();
  }
  const staged = await index.writeTree();
  const scan: Scan = {
    reading,
    index,
    entries: new Map(entries.map((entry) => [entry.name, entry])),
    leave: (name, reason, isError) =>
      void reading.left.push({ path: posix.join(path, fromLatin1(name)), reason, isError }),
    readSubmodule: (name, isTracked) => readSubmodule(fromLatin1(name), isTracked),
  };
  await addChanges(scan);
  const commits = await commitTrees(index, parent, { staged, uncommitted: await index.writeTree() });
  return { index: staged, hasConflicts: conflicts.length > 0, ...commits };
}

/** Git's own last words, where it has any. */
export function describeError(error: unknown): string {
  const output = error instanceof Failure ? error.output?.trim().split("\n").at(-1) : undefined;
  return shortened(output || errorMessage(error), 200).replace(/\.$/, "");
}

export async function readCheckout(
  reading: Reading,
  source: Source,
  refs: Refs,
  place: Place,
  readSubmodule: ReadSubmodule,
): Promise<CheckoutState> {
  const { gitFolder, folder, path } = place;
  const head = await readHead(reading, source, gitFolder, refs);
  const state = { folder: folder?.slice(reading.volumes.root.length) ?? null, ...head, ...NO_FILES };
  const fail = (reason: string) => reading.left.push({ path: path || ".", reason, isError: true });
  if (!head.branch && !head.commit) fail("its HEAD cannot be read");
  else if (folder) {
    try {
      const index = await openIndex(reading, source, gitFolder, folder);
      return { ...state, ...(await readFiles(reading, index, path, head.commit, readSubmodule)) };
    } catch (error) {
      fail(
        `its uncommitted files could not be read (${reading.deadline.aborted ? "it took too long" : describeError(error)})`,
      );
    }
  }
  return state;
}
