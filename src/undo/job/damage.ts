// A .git that is gone or broken is made again from the mirror, so that the working files can be saved like any others.

import { cpSync, existsSync, mkdirSync, renameSync } from "node:fs";
import type { BoxState, RepositoryState } from "../../backups/box-state.ts";
import { describeError } from "../../backups/job/mirror-checkout.ts";
import { isFolder, lstatIfAny, smallText } from "../../backups/job/mirror-files.ts";
import { readBoxState } from "../../backups/job/mirror-read.ts";
import { readObjectFormat, usesReftable } from "../../backups/job/mirror-source.ts";
import { Failure } from "../../lib/failure.ts";
import type { Checkpoint, GitFolder } from "../checkpoint.ts";
import type { Subject } from "../checkpoint-id.ts";
import { isSetting, savedText, writeGitFiles } from "./git-folder.ts";
import { ownRepository } from "./history.ts";
import { asideName, type Place, pathInJob, readTarget, savedFolder, USE_SNAPSHOT } from "./place.ts";
import { boxGit, copyObjects, createRepository, removeLocks, restoreHead, restoreRefs } from "./repository.ts";

/** Enough to notice lost packs, and quick in a history of any length. */
const CHECKED_COMMITS = 2000;
/** Git waits for good if a file that it reads is a pipe. A large history needs longer than a config. */
const READ_WITHIN_MS = { config: 10_000, history: 60_000 };
/** These are of use without the rest. */
const CARRIED = ["hooks", "modules", "worktrees", "lfs", "walledbox-undo"];

/** What keeps the mirror's record from being all of the repository. */
function findGap(state: BoxState | undefined, target: Checkpoint): string | undefined {
  if (!state) return undefined;
  const { checkout, refused } = ownRepository(state);
  if (checkout.index === null) return "its HEAD or its index cannot be read";
  const isNew = (ref: string) => !ownRepository(target.state).refused.includes(ref);
  return refused.some(isNew) ? "some of its refs are broken" : undefined;
}

/** The mirror's last record, with the checkpoint's values for only what could not be read. */
function fillGaps(last: BoxState, target: BoxState): RepositoryState {
  const [is, was] = [ownRepository(last), ownRepository(target)];
  const refs = {
    ...Object.fromEntries(Object.entries(was.refs).filter(([ref]) => is.refused.includes(ref))),
    ...is.refs,
  };
  const head = is.checkout.branch || is.checkout.commit ? is.checkout : was.checkout;
  const commit = head.branch ? (refs[head.branch] ?? null) : head.commit;
  // The checkpoint's index fits only its own commit.
  const staged =
    is.checkout.index === null && commit === was.checkout.commit ? was.checkout.staged : is.checkout.staged;
  return { ...is, refs, refused: [], checkout: { ...is.checkout, branch: head.branch, commit, staged } };
}

function findUnreadable(path: string, args: string[], withinMs: number): Promise<string | undefined> {
  const signal = AbortSignal.timeout(withinMs);
  return boxGit(path, args, [], signal).then(
    () => undefined,
    (error) => `git cannot read it (${signal.aborted ? "it took too long" : describeError(error)})`,
  );
}

/** The reason follows the word "because". */
export async function findDamage(place: Place, target: Checkpoint): Promise<string | undefined> {
  const path = `${pathInJob(place, place.workspace)}/.git`;
  if (!isFolder(path)) return lstatIfAny(path) ? "it is no longer a folder" : "it is gone";
  if (!isFolder(`${path}/objects`)) return "its objects are gone";
  if (["config", "HEAD"].some((name) => !lstatIfAny(`${path}/${name}`)?.isFile()))
    return "its config or its HEAD is gone";
  const [was, is] = [savedText(savedFolder(target, place.workspace), "config"), smallText(`${path}/config`)];
  if (readObjectFormat(was) !== readObjectFormat(is) || usesReftable(was) !== usesReftable(is))
    return "it has another format now";
  const gap = findGap(readBoxState(place.mirror), target);
  if (gap) return gap;
  const unreadable = await findUnreadable(path, ["rev-parse", "--git-dir"], READ_WITHIN_MS.config);
  if (unreadable) return unreadable;
  const check = ["rev-list", "--quiet", "--objects", "--missing=allow-promisor", `--max-count=${CHECKED_COMMITS}`];
  const tips = [
    "--branches",
    "--tags",
    "--indexed-objects",
    ...(/^\w+$/m.test(smallText(`${path}/HEAD`)) ? ["HEAD"] : []),
  ];
  // Refs that were broken all along would fail it.
  if (ownRepository(target.state).refused.length > 0) return undefined;
  return findUnreadable(path, [...check, ...tips, "--"], READ_WITHIN_MS.history);
}

async function fill({ mirror }: Place, path: string, repository: RepositoryState, saved: GitFolder) {
  if (existsSync(path)) await removeLocks(path);
  await createRepository(path, saved);
  writeGitFiles(path, {
    ...saved,
    files: Object.fromEntries(Object.entries(saved.files).filter(([name]) => isSetting(name))),
  });
  await copyObjects(mirror, path, repository, [], []);
  await restoreRefs(path, repository, undefined);
  await restoreHead(path, repository.checkout);
  await boxGit(path, ["read-tree", repository.checkout.staged ?? repository.checkout.commit ?? "--empty"]);
}

/** Nothing is deleted: what was there is kept inside the new .git. Gives sentences for the owner. */
export async function repairGitFolder(place: Place, subject: Subject, id: string): Promise<string[]> {
  const target = readTarget(place, subject);
  if (!(await findDamage(place, target))) return [];
  const saved = savedFolder(target, place.workspace);
  if (!saved) throw new Failure("The checkpoint lacks git's settings.", { next: USE_SNAPSHOT });
  const last = readBoxState(place.mirror) ?? target.state;

  // It is made in a draft, which a second try goes on with.
  const path = `${pathInJob(place, place.workspace)}/.git`;
  const draft = `${path}-walledbox-undo`;
  await fill(place, draft, fillGaps(last, target.state), saved);
  const kept = `${asideName(id)}/damaged.git`;
  const wasThere = lstatIfAny(path) !== undefined;
  for (const name of isFolder(path) ? CARRIED : [])
    if (isFolder(`${path}/${name}`) && !lstatIfAny(`${draft}/${name}`))
      renameSync(`${path}/${name}`, `${draft}/${name}`);
  if (wasThere) {
    mkdirSync(`${draft}/${asideName(id)}`, { recursive: true });
    renameSync(path, `${draft}/${kept}`);
  }
  if (isFolder(`${place.mirror}/lfs/objects`))
    cpSync(`${place.mirror}/lfs/objects`, `${draft}/lfs/objects`, { recursive: true, force: false });
  renameSync(draft, path);

  // Submodules are found through the index, so a record with a gap may lack some.
  const states = findGap(last, target) ? [last, target.state] : [last];
  for (const repository of states.flatMap(({ repositories }) => repositories.slice(1))) {
    const inner = savedFolder(target, repository.checkout.folder);
    // What fails here is named when its turn comes in the undo.
    if (inner && !lstatIfAny(pathInJob(place, inner.path)))
      await fill(place, pathInJob(place, inner.path), repository, inner).catch(() => {});
  }
  return [
    ".git was made again from the mirror, which has no hooks or reflogs. Remote-tracking branches may need a `git fetch` in the box.",
    ...(wasThere ? [`The damaged .git is kept in ${place.workspace}/.git/${kept}.`] : []),
  ];
}
