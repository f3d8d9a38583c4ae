// Changes a repository of the box's, all but its working files. Git gets the box's own folder only for refs, with
// hooks and every protocol turned off. The job has no network, and can write nothing that the box cannot.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { type CheckoutState, checkoutsOf, type RepositoryState } from "../../backups/box-state.ts";
import { isFolder } from "../../backups/job/mirror-files.ts";
import { boundedGit, findFailing, missingFrom } from "../../backups/job/mirror-git.ts";
import { hasPromisorPack } from "../../backups/job/mirror-partial.ts";
import { readObjectFormat, usesReftable } from "../../backups/job/mirror-source.ts";
import { parseRefs, REF_FORMAT } from "../../backups/ref-names.ts";
import { joinLines } from "../../lib/lines.ts";
import { runProgram } from "../../lib/program.ts";
import type { GitFolder } from "../checkpoint.ts";
import { isSetting, OPERATION_REFS, savedText } from "./git-folder.ts";
import { changedRefs, tipsOf } from "./history.ts";

const REASON = "walledbox undo";
const QUIET = ["core.hooksPath=/dev/null", "core.fsmonitor=false"].flatMap((setting) => ["-c", setting]);
const ENVIRONMENT = {
  GIT_ALLOW_PROTOCOL: "",
  GIT_COMMITTER_NAME: "walledbox",
  GIT_COMMITTER_EMAIL: "walledbox@localhost",
};

export async function boxGit(
  path: string,
  args: string[],
  lines: string[] = [],
  signal?: AbortSignal,
): Promise<string> {
  const command = [`--git-dir=${path}`, `--work-tree=${path}`, ...QUIET, ...args];
  return (await boundedGit(command, { input: joinLines(lines), env: ENVIRONMENT, cwd: "/", signal })).toString();
}

export async function createRepository(path: string, saved: GitFolder): Promise<void> {
  const config = savedText(saved, "config");
  const formats = [
    `--object-format=${readObjectFormat(config)}`,
    ...(usesReftable(config) ? ["--ref-format=reftable"] : []),
  ];
  await boundedGit(["init", "--quiet", "--bare", "--template=", ...formats, path], { cwd: "/" });
}

/** The box is paused or stopped. A command that still holds a lock must not finish its write after the undo. */
export async function removeLocks(path: string): Promise<void> {
  const skipped = ["objects", "lfs", "walledbox-undo"].flatMap((name) => ["-path", `${path}/${name}`, "-prune", "-o"]);
  await runProgram("find", [path, ...skipped, "-type", "f", "-name", "*.lock", "-exec", "rm", "-f", "{}", "+"]);
}

/** Gives the repository all that `wanted` needs and that `held` does not lead to. */
export async function copyObjects(
  mirror: string,
  path: string,
  wanted: RepositoryState,
  saved: GitFolder[],
  held: string[],
) {
  const texts = saved.flatMap((each) =>
    Object.keys(each.files).map((name) => (isSetting(name) ? "" : savedText(each, name))),
  );
  const tracked = saved.flatMap(({ tracking }) => Object.values(tracking ?? {}));
  const named = [...new Set([...tracked, ...(texts.join("\n").match(/\b([0-9a-f]{40}|[0-9a-f]{64})\b/g) ?? [])])];
  const missing = new Set(await missingFrom(mirror, named));
  const ids = [
    ...tipsOf(wanted),
    ...wanted.stashes.map(({ commit }) => commit),
    ...checkoutsOf(wanted).flatMap(({ staged, autostash }) => [staged, autostash].filter((id) => id !== null)),
    ...named.filter((id) => !missing.has(id)),
  ];
  mkdirSync(`${path}/objects/pack`, { recursive: true });
  const isPartial = hasPromisorPack(`${mirror}/objects`);
  const options = [
    "--quiet",
    "--revs",
    "--non-empty",
    "--delta-base-offset",
    ...(isPartial ? ["--missing=allow-any"] : []),
  ];
  const packs = await boundedGit([`--git-dir=${mirror}`, "pack-objects", ...options, `${path}/objects/pack/pack`], {
    input: joinLines([...ids, ...held.map((id) => `^${id}`)]),
    env: { GIT_OBJECT_DIRECTORY: `${path}/objects`, GIT_ALTERNATE_OBJECT_DIRECTORIES: `${mirror}/objects` },
  });
  // An index can name the empty file, as after `git add --intent-to-add`, or the empty tree, where no commit does.
  for (const type of ["blob", "tree"]) await boxGit(path, ["hash-object", "-w", "-t", type, "--no-filters", "--stdin"]);
  if (isPartial)
    for (const name of packs.toString().match(/\w+/g) ?? [])
      writeFileSync(`${path}/objects/pack/pack-${name}.promisor`, "");
}

export const updateRefs = async (path: string, lines: string[]) =>
  lines.length > 0 && boxGit(path, ["update-ref", "--no-deref", "-m", REASON, "--stdin"], lines);

export async function restoreRefs(path: string, wanted: RepositoryState, present: RepositoryState | undefined) {
  const changes = changedRefs(present, wanted);
  // Apart, since a ref "a/b" has to be gone before "a" is made.
  await updateRefs(
    path,
    changes.flatMap(({ ref, to }) => (to ? [] : `delete ${ref}`)),
  );
  await updateRefs(
    path,
    changes.flatMap(({ ref, to }) => (to ? `update ${ref} ${to}` : [])),
  );
  if (JSON.stringify(wanted.stashes) === JSON.stringify(present?.stashes ?? [])) return;
  await updateRefs(path, ["delete refs/stash"]);
  for (const { commit, message } of wanted.stashes.toReversed())
    await boxGit(path, ["update-ref", "--create-reflog", "-m", message || REASON, "refs/stash", commit]);
}

/** Only those that are gone come back. The others say what the remote has now, which no undo changes. */
export async function restoreTracking(path: string, { tracking = {} }: GitFolder): Promise<void> {
  if (Object.keys(tracking).length === 0) return;
  const present = parseRefs(await boxGit(path, ["for-each-ref", REF_FORMAT, "refs/remotes"]));
  const gone = Object.entries(tracking).filter(([ref]) => !present.has(ref));
  // One whose commit is nowhere to be had is left for `git fetch`.
  await findFailing(gone, (some) =>
    updateRefs(
      path,
      some.map(([ref, id]) => `create ${ref} ${id}`),
    ),
  );
}

export async function restoreHead(path: string, { branch, commit }: CheckoutState): Promise<void> {
  if (branch) await boxGit(path, ["symbolic-ref", "-m", REASON, "HEAD", branch]);
  else await updateRefs(path, [`update HEAD ${commit}`]);
  const bisecting = existsSync(`${path}/BISECT_START`)
    ? ""
    : await boxGit(path, ["for-each-ref", "--format=%(refname)", "refs/bisect"]);
  // With reftable these are not files.
  const ended = isFolder(`${path}/reftable`) ? OPERATION_REFS : [];
  await updateRefs(
    path,
    [...ended, ...bisecting.split("\n").filter(Boolean)].map((ref) => `delete ${ref}`),
  );
}
