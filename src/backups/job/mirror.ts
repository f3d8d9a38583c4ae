import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { Failure } from "../../lib/failure.ts";
import { joinLines } from "../../lib/lines.ts";
import { shortened } from "../../lib/plain-text.ts";
import { runProgram } from "../../lib/program.ts";
import { withScratchFolder } from "../../lib/scratch-folder.ts";
import { saveRecord } from "../../lib/state-file.ts";
import { writeAtomically } from "../../lib/write-atomically.ts";
import { BOX_STATE_FILE, type BoxState, boxStateRecord, type RepositoryState } from "../box-state.ts";
import type { MirrorReport } from "../protocol.ts";
import { isBranchOrTag, type Refs, refsUnder } from "../ref-names.ts";
import { measure } from "./disk-guard.ts";
import { LIMITS } from "./mirror-changes.ts";
import { copyRepository, listTips } from "./mirror-copy.ts";
import { isFolder, MAX_PATH_LENGTH, smallText, type Volumes } from "./mirror-files.ts";
import { AS_PARTIAL, boundedGit, git, HARMLESS_FAULTS, listRefs } from "./mirror-git.ts";
import { SUBMODULE_MODE } from "./mirror-index.ts";
import { copyLfsObjects } from "./mirror-lfs.ts";
import { hasPromisorPack } from "./mirror-partial.ts";
import { pickDefaultBranch } from "./mirror-plan.ts";
import { readBoxState } from "./mirror-read.ts";
import { MAX_CHECKOUTS, readRepositories } from "./mirror-repositories.ts";
import { type Reading, readObjectFormat } from "./mirror-source.ts";

const MAX_LISTED = 100;
const MAX_LEFT = 1000;
const MAX_SEARCHED_COMMITS = 2000;
const READ_FILES_WITHIN_MS = 5 * 60_000;
const MAX_STATE_MIB = 16;

type Options = { volumes?: Volumes; budgetBytes?: number; deadline?: AbortSignal; maxStateBytes?: number };
type Copied = Awaited<ReturnType<typeof copyRepository>>;

/** Makes the mirror a repository, with none of what a killed job may have left. */
async function prepare(mirror: string, boxFormat: string): Promise<void> {
  for (const folder of ["objects/pack", "refs/heads", "refs/tags"])
    mkdirSync(`${mirror}/${folder}`, { recursive: true });
  const isLeftover = [
    "(",
    "-name",
    "*.lock",
    "-o",
    "-path",
    "*/objects/*/tmp_*",
    "-o",
    "-path",
    `${mirror}/lfs/tmp/*`,
    ")",
  ];
  await runProgram("find", [mirror, "-type", "f", ...isLeftover, "-delete"]);
  const write = (name: string, text: string) => writeAtomically(`${mirror}/${name}`, text);
  if (!smallText(`${mirror}/HEAD`)) write("HEAD", "ref: refs/heads/main\n");
  if (smallText(`${mirror}/config`)) return;
  const extensions = boxFormat === "sha1" ? "" : `[extensions]\nobjectformat = ${boxFormat}\n`;
  write(
    "config",
    `[core]\nrepositoryformatversion = ${extensions ? 1 : 0}\nbare = true\nfsync = all\n${extensions}` +
      "[fetch]\nfsckObjects = true\nunpackLimit = 1\n" +
      `[fetch "fsck"]\n${HARMLESS_FAULTS.map((fault) => `${fault} = ignore\n`).join("")}` +
      "[gc]\npruneExpire = never\nautoDetach = false\n",
  );
}

/** The commits of submodules that a repository's new commits name. */
async function findPinned(
  { mirror, left }: Reading,
  state: RepositoryState,
  earlier: BoxState | undefined,
): Promise<string[]> {
  const before = earlier?.repositories.find(({ path }) => path === state.path);
  const tips = [...listTips(state).values(), ...(state.checkout.staged ? [state.checkout.staged] : [])];
  const range = [...tips, ...[...(before ? listTips(before).values() : [])].map((tip) => `^${tip}`)];
  const walk = ["rev-list", "--ignore-missing", `--max-count=${MAX_SEARCHED_COMMITS}`, "--stdin"];
  const commits = (await git(mirror, walk, range)).split("\n").filter(Boolean);
  // A partial mirror may lack old trees. What git found before it came to one still counts.
  const changes = await boundedGit([`--git-dir=${mirror}`, "diff-tree", "--stdin", "-r", "-m", "--root"], {
    input: joinLines(commits),
    allow: [128],
  }).catch(() => {
    left.push({
      path: state.path || ".",
      reason: "its new commits are too large to search for the submodule commits that they name",
    });
    return "";
  });
  return changes.toString().match(new RegExp(`(?<=^:\\d+ ${SUBMODULE_MODE} \\w+ )\\w+`, "gm")) ?? [];
}

async function describe(mirror: string, { plan, state, updated }: Copied) {
  const after = await listRefs(mirror);
  const [branches, tags] = [refsUnder(after, "refs/heads/").size, refsUnder(after, "refs/tags/").size];
  const own: Refs = new Map(Object.entries(state.refs));
  const hasDefault = after.has((await git(mirror, ["symbolic-ref", "HEAD"])).trim());
  const chosen = !hasDefault && pickDefaultBranch(own, state.checkout.branch ?? undefined);
  if (chosen) await git(mirror, ["symbolic-ref", "HEAD", chosen]);
  const defaultBranch = branches > 0 ? (await git(mirror, ["symbolic-ref", "HEAD"])).trim() : null;
  const rewritten = plan.rewritten.filter(({ ref }) => isBranchOrTag(ref));
  const gone = plan.deleted.filter((ref) => isBranchOrTag(ref) && !state.refused.includes(ref));
  // The lists are bounded, and the default branch must not be what is left off.
  const defaultFirst = (a: string, b: string) => Number(b === defaultBranch) - Number(a === defaultBranch);
  return {
    branches,
    tags,
    defaultBranch,
    updated,
    rewritten: rewritten.sort((a, b) => defaultFirst(a.ref, b.ref)).slice(0, MAX_LISTED),
    deleted: gone.sort(defaultFirst).slice(0, MAX_LISTED),
  };
}

/** The record is read whole, by jobs and by `pull`. It is measured in parts, since it may not fit in one string. */
function refuseOversized({ repositories, left }: BoxState, maxBytes = MAX_STATE_MIB * 1024 ** 2): void {
  const bytes = [...repositories, left].reduce((sum, part) => sum + Buffer.byteLength(JSON.stringify(part)), 0);
  if (bytes <= maxBytes) return;
  const cause = `The box's refs, stashes and changed files are too many to record: their names take over ${MAX_STATE_MIB} MiB.`;
  throw new Failure(cause, {
    next: "The commits were mirrored. Delete some refs, stashes or submodules in the box, then run `walledbox mirror sync`.",
  });
}

async function sync(reading: Reading, folder: string, options: Options): Promise<MirrorReport & { state: BoxState }> {
  const { mirror } = reading;
  const [at, earlier] = [new Date().toISOString(), readBoxState(mirror)];
  const found = await readRepositories(reading, folder);
  const copies: Copied[] = [];
  const pinned = new Set<string>();
  let usesLfs = /\bfilter=lfs\b/.test(smallText(`${folder}/.gitattributes`));
  for (const repository of found) {
    const copy = await copyRepository(reading, repository, [...pinned]);
    copies.push(copy);
    if (repository !== found.at(-1)) for (const id of await findPinned(reading, copy.state, earlier)) pinned.add(id);
  }
  const [own] = copies;
  if (!own) throw new Error("The workspace's repository was not read.");
  const report = await describe(mirror, own);
  const leftBeforeLfs = reading.left.length;
  for (const { source } of found) if (await copyLfsObjects(reading, source)) usesLfs = true;
  const lfs = { used: usesLfs, held: usesLfs && reading.left.length === leftBeforeLfs };

  const repositories = copies.map(({ state }) => state);
  const left = reading.left
    .toSorted((a, b) => Number(b.isError ?? 0) - Number(a.isError ?? 0))
    .slice(0, MAX_LEFT)
    .map((item) => ({ ...item, path: shortened(item.path, MAX_PATH_LENGTH) }));
  const state: BoxState = { format: 1, at, repositories, left, leftCount: reading.left.length };
  refuseOversized(state, options.maxStateBytes);
  saveRecord(boxStateRecord, `${mirror}/${BOX_STATE_FILE}`, state);
  const asPartial = hasPromisorPack(`${mirror}/objects`) ? AS_PARTIAL : [];
  if (copies.some(({ hasGrown }) => hasGrown)) await git(mirror, [...asPartial, "gc", "--auto", "--quiet"]);
  const refused = repositories.flatMap(({ path, refused }) => refused.map((ref) => (path ? `${ref} in ${path}` : ref)));
  const { files, fileCount } = own.state.checkout;
  const rest = { left: left.slice(0, MAX_LISTED), uncommitted: { files, fileCount } };
  return { ...report, refused: refused.slice(0, MAX_LISTED), lfs, ...rest, state };
}

/** `workspace` is a path of the box. */
export async function syncMirror(workspace: string, mirror: string, options: Options = {}) {
  const { volumes = { root: "", folders: [workspace] }, budgetBytes = Number.POSITIVE_INFINITY } = options;
  const folder = `${volumes.root}${workspace}`;
  if (!isFolder(`${folder}/.git`) || !isFolder(`${folder}/.git/objects`)) {
    throw new Failure("/workspace/.git is missing or is not a repository's own folder, so nothing was mirrored.", {
      next: "The mirror keeps what it had. Put the repository back with `walledbox undo`, or with `walledbox restore ID --path /workspace`.",
    });
  }
  await prepare(mirror, readObjectFormat(smallText(`${folder}/.git/config`)));
  // Large files must never be what fills the mirror, which would stop commits from being mirrored.
  const [lfsUsed, used] = [await measure(`${mirror}/lfs`), await measure(mirror)];
  const spareBytes = Math.max(budgetBytes * 0.75 - used, 0);
  const lfsBytes = Math.min(budgetBytes / 2 - lfsUsed, spareBytes);
  const room = { files: LIMITS.files, bytes: LIMITS.bytes, spareBytes, lfsBytes, checkouts: MAX_CHECKOUTS };
  const deadline = options.deadline ?? AbortSignal.timeout(READ_FILES_WITHIN_MS);
  return withScratchFolder(tmpdir(), (scratch) =>
    sync({ volumes, mirror, scratch, deadline, room, left: [] }, folder, options),
  );
}
