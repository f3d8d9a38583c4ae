import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../lib/failure.ts";
import { fromLatin1 } from "../lib/latin1.ts";
import { idsAndTexts } from "../lib/lines.ts";
import type { Copy, Original } from "./copy.ts";
import { git, gitOutput, joinRecords, tryGitOutput } from "./git.ts";

/**
 * `git filter-branch` keeps in refs/original the history that it was run to be rid of, and `git diff` caches the plain
 * text of encrypted files in refs/notes/textconv. The stash is copied entry by entry.
 */
const LEFT_BEHIND = /^refs\/(original\/|notes\/textconv\/|stash$)/;
/** Git never keeps these in packed-refs, which all worktrees share. */
const PER_WORKTREE = /^refs\/(bisect|rewritten|worktree)\//;

/** Entries of a reflog, newest first. */
async function readReflog(checkout: string, ref: string, ...options: string[]) {
  const log = await tryGitOutput(
    checkout,
    "log",
    "-g",
    "--no-show-signature",
    "--format=%H %gs",
    ...options,
    ref,
    "--",
  );
  return idsAndTexts(log ?? "").map(([id, message]) => ({ id, message }));
}

/** A stash keeps untracked files in its third parent. Where git cannot tell whether they are ignored, they count as such. */
async function holdsIgnoredFiles(checkout: string, stash: string): Promise<boolean> {
  const untracked = await tryGitOutput(checkout, "rev-parse", "--quiet", "--verify", `${stash}^3`);
  if (!untracked) return false;
  const input = await git(checkout, ["ls-tree", "-r", "-z", "--name-only", untracked]);
  return git(checkout, ["check-ignore", "-z", "--stdin"], { input }).then(
    () => true,
    (error) => !(error instanceof Failure) || Boolean(error.output),
  );
}

/**
 * Gives the copy every ref. Reflogs keep discarded work, so it gets only the entries that `git status` and `git stash`
 * read. Resolves to warnings.
 */
export async function copyRefs({ checkout }: Original, copy: Copy): Promise<string[]> {
  const listed = await git(checkout, ["for-each-ref", "--format=%(refname) %(objectname) %(symref)"]);
  const refs = [...listed.toString("latin1").matchAll(/^([^ \n]+) (\w+) ([^ \n]*)$/gm)]
    .map(([, name = "", id = "", target = ""]) => ({ name, id, target }))
    .filter(({ name }) => !LEFT_BEHIND.test(name));
  const log = (ref: string, { id, message }: { id: string; message: string }) =>
    copy.git(["update-ref", "--no-deref", "--create-reflog", "-m", message || "copied", ref, id]);

  const warnings = [];
  for (const entry of (await readReflog(checkout, "refs/stash")).reverse()) {
    if (!(await holdsIgnoredFiles(checkout, entry.id))) await log("refs/stash", entry);
    else warnings.push(`The stash "${entry.message}" of ${checkout} was not copied, because it holds ignored files.`);
  }
  const present = new Set(await copy.findObjects(refs.map(({ id }) => id)));
  const direct = refs.filter(({ id, target }) => !target && present.has(id));
  const own = direct.filter(({ name }) => PER_WORKTREE.test(name)).map(({ name, id }) => `update ${name} ${id}`);
  await copy.git(["update-ref", "--stdin"], joinRecords(own, "\n"));
  // As files, two refs that differ only in case would collide on macOS.
  const shared = direct.filter(({ name }) => !PER_WORKTREE.test(name)).map(({ name, id }) => `${id} ${name}`);
  writeFileSync(join(copy.gitFolder, "packed-refs"), joinRecords(shared, "\n"));
  for (const { name, target } of refs.filter(({ target }) => target)) {
    await copy.git(["symbolic-ref", ...[name, target].map(fromLatin1)]);
  }

  const branch = await tryGitOutput(checkout, "symbolic-ref", "--quiet", "HEAD");
  if (branch) {
    await copy.git(["symbolic-ref", "HEAD", branch]);
    return warnings;
  }
  const head = await gitOutput(checkout, "rev-parse", "--verify", "HEAD");
  for (const entry of await readReflog(checkout, "HEAD", "-1", "--grep-reflog=^checkout: moving from"))
    await log("HEAD", entry);
  await copy.git(["update-ref", "--no-deref", "HEAD", head]);
  return warnings;
}
