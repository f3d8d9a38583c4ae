// Reads the owner's checkout, and never writes to it.
import { existsSync, lstatSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { runProgram } from "../config/program.ts";
import { webRemote } from "../walls/repository.ts";

/** Variables such as GIT_DIR, set by a hook that runs walledbox, would point git at another repository. */
function gitEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(
    ([name]) => !name.startsWith("GIT_") || name.startsWith("GIT_CONFIG"),
  );
  // Without optional locks, git does not refresh the owner's index.
  return { ...Object.fromEntries(kept), GIT_OPTIONAL_LOCKS: "0" };
}

export function git(folder: string, args: string[], input?: Buffer | string): Promise<Buffer> {
  const quiet = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"];
  return runProgram("git", ["-C", folder, ...quiet, ...args], { env: gitEnvironment(), input });
}

/** The answer to a question that git may decline, such as the branch of a detached head. */
async function answer(folder: string, ...args: string[]): Promise<string | undefined> {
  return (await git(folder, args).catch(() => undefined))?.toString().replace(/\n$/, "");
}

/** The top of the checkout that holds `folder`. Throws with git's own words if there is none. */
export async function checkoutOf(folder: string): Promise<string> {
  return realpathSync((await git(folder, ["rev-parse", "--show-toplevel"])).toString().replace(/\n$/, ""));
}

export async function originOf(checkout: string): Promise<string | undefined> {
  return webRemote((await answer(checkout, "config", "--get", "remote.origin.url")) ?? "");
}

/** Makes a new `.git` in `target` with the checkout's history, branch and index, and none of its config or hooks. */
async function copyHistory(checkout: string, target: string): Promise<void> {
  mkdirSync(target, { recursive: true });
  const objectFormat = (await answer(checkout, "rev-parse", "--show-object-format")) ?? "sha1";
  await git(target, ["init", "--quiet", "--template=", `--object-format=${objectFormat}`]);
  // These describe this machine's file system, not the box's.
  for (const key of ["core.ignorecase", "core.precomposeunicode"]) await answer(target, "config", "--unset", key);

  const head = await answer(checkout, "rev-parse", "--quiet", "--verify", "HEAD");
  const branch = await answer(checkout, "symbolic-ref", "--quiet", "HEAD");
  const refs = ["heads", "tags", "remotes/origin"].map((kind) => `+refs/${kind}/*:refs/${kind}/*`);
  const fetch = ["fetch", "--quiet", "--update-shallow", "--update-head-ok", "--no-write-fetch-head", "--no-auto-gc"];
  await git(target, [...fetch, "--no-recurse-submodules", checkout, ...refs, ...(head ? ["HEAD"] : [])]);
  writeFileSync(join(target, ".git", "HEAD"), `${branch ? `ref: ${branch}` : head}\n`);

  // What is staged and not yet committed is in no ref, so the fetch left its objects behind.
  const index = await git(checkout, ["ls-files", "--stage", "-z"]);
  const blobs = [...index.toString("latin1").matchAll(/(?:^|\0)1[02]\d{4} (\w+)/g)].map((match) => `${match[1]}\n`);
  const known = await git(target, ["cat-file", "--batch-check"], blobs.join(""));
  const missing = known.toString().match(/^\w+(?= missing$)/gm) ?? [];
  if (missing.length > 0) {
    await git(
      target,
      ["unpack-objects", "-q"],
      await git(checkout, ["pack-objects", "--quiet", "--stdout"], `${missing.join("\n")}\n`),
    );
  }
  await git(target, ["-c", "core.splitIndex=false", "update-index", "-z", "--index-info"], index);

  const origin = await originOf(checkout);
  if (!origin) return;
  await git(target, ["remote", "add", "origin", origin]);
  const name = branch?.replace("refs/heads/", "");
  if (name) await answer(target, "branch", `--set-upstream-to=origin/${name}`, name);
}

/**
 * Writes the history of `checkout`, and of each repository inside it, under `target`. Gives the working files to
 * copy beside it: tracked or new, never ignored. Names are latin1, which keeps any bytes as they are.
 */
export async function stageCheckout(checkout: string, target: string): Promise<string[]> {
  await copyHistory(checkout, target);
  const listed = await git(checkout, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  const statOf = (name: string) =>
    lstatSync(Buffer.concat([Buffer.from(`${checkout}/`), Buffer.from(name, "latin1")]), { throwIfNoEntry: false });
  // A tracked folder that has become a link would lead out of the checkout.
  const folders = new Map([[".", true]]);
  const isRealFolder = (name: string): boolean => {
    if (!folders.has(name)) folders.set(name, isRealFolder(dirname(name)) && statOf(name)?.isDirectory() === true);
    return folders.get(name) === true;
  };

  const files: string[] = [];
  for (const entry of new Set(listed.toString("latin1").split("\0").filter(Boolean))) {
    const name = entry.replace(/\/$/, "");
    const stats = isRealFolder(dirname(name)) ? statOf(name) : undefined;
    if (!stats || !(stats.isFile() || stats.isSymbolicLink() || stats.isDirectory())) continue;
    files.push(name);
    const inner = Buffer.from(name, "latin1").toString();
    if (stats.isDirectory() && existsSync(join(checkout, inner, ".git"))) {
      for (const file of await stageCheckout(join(checkout, inner), join(target, inner))) files.push(`${name}/${file}`);
    }
  }
  return files;
}
