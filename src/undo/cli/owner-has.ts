// What the owner's checkout has already. It is only ever read.
import { createHash } from "node:crypto";
import { lstatSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { findCheckoutRoot, git, tryGitOutput } from "../../checkout/git.ts";
import { orElse } from "../../lib/or-else.ts";
import { counted } from "../../lib/plain-text.ts";
import type { Changes, DiffRequest, FileChange } from "../changes.ts";

const MAX_HISTORY = 50_000;
const MAX_HASHED_BYTES = 64 * 1024 * 1024;

/** What `pull` fetched is left out: it is still to be reviewed and merged. */
async function listCommits(folder: string): Promise<string[]> {
  const refs = ["--ignore-missing", "HEAD", "--branches", "--exclude=walledbox-*", "--remotes", "--"];
  const lists = [`--max-count=${MAX_HISTORY}`, "--no-walk"].map((limit) => git(folder, ["rev-list", limit, ...refs]));
  return [...new Set((await Promise.all(lists)).join("").match(/^\w+$/gm))];
}

/** The checkout that the command runs in, and the one that the box was made from. */
export async function readCheckouts(here: string, source: string, ref?: string): Promise<DiffRequest["checkouts"]> {
  const places = [here, ...(isAbsolute(source) ? [source] : [])];
  const roots = await Promise.all(places.map((place) => findCheckoutRoot(place).catch(() => undefined)));
  const read = async (folder: string) => ({
    folder,
    commits: await listCommits(folder),
    resolved: ref && (await tryGitOutput(folder, "rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`)),
  });
  return Promise.all([...new Set(roots.filter((root) => root !== undefined))].map(read));
}

/** The path comes from the box, so it must not lead out of the checkout. */
function hasFile(checkout: string, { path, mode, id }: FileChange): boolean {
  const file = join(checkout, path);
  if (file !== `${checkout}/${path}` || realpathSync(dirname(file)) !== dirname(file)) return false;
  const stat = lstatSync(file);
  const ownMode = stat.isSymbolicLink() ? "120000" : stat.isFile() && (stat.mode & 0o100 ? "100755" : "100644");
  if (ownMode !== mode || stat.size > MAX_HASHED_BYTES) return false;
  const content = stat.isFile() ? readFileSync(file) : readlinkSync(file, "buffer");
  const hash = createHash(id.length === 64 ? "sha256" : "sha1").update(`blob ${content.length}\0`);
  return hash.update(content).digest("hex") === id;
}

/** Leaves out changes that the checkout's files have without the commits: its own uncommitted work, or a squash. */
export async function withoutOwned(changes: Changes): Promise<Changes> {
  const { checkout } = changes;
  const part = changes.parts.find(({ isCheckedOut }) => isCheckedOut);
  if (!checkout || !part) return changes;
  // A sparse checkout lacks files that it has not deleted.
  const listed = (await git(checkout, ["ls-files", "-t", "-z"])).toString().split("\0");
  const sparse = new Set(listed.filter((line) => line.startsWith("S ")).map((line) => line.slice(2)));
  const lacks = (path: string) => !sparse.has(path) && !lstatSync(join(checkout, path), { throwIfNoEntry: false });
  const isOwned = (file: FileChange) =>
    file.status === "deleted"
      ? lacks(file.path)
      : hasFile(checkout, file) && (file.oldPath === null || lacks(file.oldPath));
  const files = part.files.filter((file) => !orElse(() => isOwned(file), false));
  if (files.length === part.files.length) return changes;
  const rest = files.length > 0 || part.commits.count > 0 || part.hasMoreFiles ? [{ ...part, files }] : [];
  const left = `Left out ${counted(part.files.length - files.length, "changed file")} that your checkout has already.`;
  return {
    ...changes,
    parts: changes.parts.flatMap((each) => (each === part ? rest : each)),
    notes: [...changes.notes, left],
  };
}
