import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Copy, Original } from "./copy.ts";
import { ask, askIfAny, git, joinRecords } from "./git.ts";

/** `git filter-branch` keeps here the history that it was run to be rid of. */
const LEFT_BEHIND = /^refs\/original\//;
/** Git never keeps these in packed-refs, which all worktrees share. */
const PER_WORKTREE = /^refs\/(bisect|rewritten|worktree)\//;

/** Entries of a reflog, newest first. */
async function readReflog(checkout: string, ref: string, ...options: string[]) {
  const log = await askIfAny(checkout, "log", "-g", "--no-show-signature", "--format=%H %gs", ...options, ref, "--");
  return [...(log ?? "").matchAll(/^(\w+) (.*)$/gm)].map(([, id = "", message = ""]) => ({ id, message }));
}

/** Gives the copy every ref. Reflogs keep discarded work, so it gets only the entries that `git status` and `git stash` read. */
export async function copyRefs({ checkout }: Original, copy: Copy): Promise<void> {
  const listed = await git(checkout, ["for-each-ref", "--format=%(refname) %(objectname) %(symref)"]);
  const refs = [...listed.toString("latin1").matchAll(/^([^ \n]+) (\w+) ([^ \n]*)$/gm)]
    .map(([, name = "", id = "", target = ""]) => ({ name, id, target }))
    .filter(({ name }) => !LEFT_BEHIND.test(name));
  const log = (ref: string, { id, message }: { id: string; message: string }) =>
    copy.git(["update-ref", "--no-deref", "--create-reflog", "-m", message || "copied", ref, id]);

  for (const entry of (await readReflog(checkout, "refs/stash")).reverse()) await log("refs/stash", entry);
  const present = new Set(await copy.findObjects(refs.map(({ id }) => id)));
  const direct = refs.filter(({ id, target }) => !target && present.has(id));
  const own = direct.filter(({ name }) => PER_WORKTREE.test(name)).map(({ name, id }) => `update ${name} ${id}`);
  await copy.git(["update-ref", "--stdin"], joinRecords(own, "\n"));
  // As files, two refs that differ only in case would collide on macOS.
  const shared = direct.filter(({ name }) => !PER_WORKTREE.test(name)).map(({ name, id }) => `${id} ${name}`);
  writeFileSync(join(copy.gitFolder, "packed-refs"), joinRecords(shared, "\n"));
  for (const { name, target } of refs.filter(({ target }) => target)) {
    await copy.git(["symbolic-ref", ...[name, target].map((text) => Buffer.from(text, "latin1").toString())]);
  }

  const branch = await askIfAny(checkout, "symbolic-ref", "--quiet", "HEAD");
  if (branch) return void (await copy.git(["symbolic-ref", "HEAD", branch]));
  const head = await ask(checkout, "rev-parse", "--verify", "HEAD");
  for (const entry of await readReflog(checkout, "HEAD", "-1", "--grep-reflog=^checkout: moving from"))
    await log("HEAD", entry);
  await copy.git(["update-ref", "--no-deref", "HEAD", head]);
}
