// Brings the branch of one task into a checkout, and leaves all other refs there as they are.
import { commandFor } from "../../../box/cli/open-box.ts";
import { Failure } from "../../../lib/failure.ts";
import { plainLine, shellWord, someNames } from "../../../lib/plain-text.ts";
import type { Task } from "../../../tasks/task.ts";
import { findTaskWork, type TaskWork } from "../../../undo/task-work.ts";
import { refsUnder } from "../../ref-names.ts";
import { bringLfsObjects } from "./bring-lfs.ts";
import { bringRefs } from "./bring-refs.ts";
import { describeRefs, type PulledRef } from "./describe-refs.ts";
import { formatChanges, formatLeft } from "./format-pull.ts";
import { nameOfBoxRef } from "./plan-refs.ts";
import type { Mirror, Pulled } from "./pull-work.ts";

/** Undefined for the task of `run`, which works in /workspace. */
export function workToPull(box: string, task: Task): TaskWork | undefined {
  const work = findTaskWork({ ...task, baseCommit: task.baseCommit ?? task.undone?.baseCommit });
  if (work || task.source.type === "run") return work;
  throw new Failure(`${task.id} has no branch in the box, so there is nothing to fetch.`, {
    next: `See ${commandFor(box, `task show ${task.id}`)}.`,
  });
}

export async function pullTask(
  checkout: string,
  remote: string,
  mirror: Mirror,
  work: TaskWork,
  progress: (text: string) => void,
): Promise<Pulled> {
  const [state] = mirror.state.repositories;
  const destination = { folder: checkout, prefix: `${remote}/`, only: work.ref };
  const brought = await bringRefs(destination, mirror.address, state, refsUnder(mirror.refs, "refs/"));
  const refs = await describeRefs(brought);
  const lfs = await bringLfsObjects(brought, mirror.sendLfs, progress);

  const { files = [], fileCount = 0 } = state?.worktrees.find(({ folder }) => folder === work.folder) ?? {};
  const left = [
    ...(state?.refused.includes(work.ref)
      ? [{ path: work.ref, reason: "its objects are missing or fail git's checks", isError: true }]
      : []),
    ...(fileCount > 0 ? [{ path: someNames(files, fileCount), reason: "the task has not committed them" }] : []),
    ...lfs.left,
  ];
  const repository = { path: "", checkout, refs, removed: brought.removed, uncommitted: [] };
  return { repositories: [repository], lfsObjects: lfs.count, left, leftCount: left.length };
}

/** Undefined if the box no longer has the branch. */
export const findPulledRef = ({ repositories: [own] }: Pulled, remote: string, work: TaskWork) =>
  own?.refs.find(({ ref }) => ref === `${remote}/${nameOfBoxRef(work.ref)}`);

function describePlace(checkout: string, { id, baseCommit }: Task, pulled: PulledRef | undefined): string[] {
  if (!pulled) return [`The branch of ${id} is no longer in the box. What it had is kept under a name with a date.`];
  const place = `The branch of ${id} is ${pulled.ref} in ${checkout}.`;
  if (pulled.commit === baseCommit) return [`${place} It has no commits of its own.`];
  return [place, `To merge it, run \`git merge ${shellWord(pulled.ref)}\` there.`];
}

export function formatTaskPull(pulled: Pulled, task: Task, ref: PulledRef | undefined): string[] {
  const [own] = pulled.repositories;
  const after = task.after && ref ? [`It includes the work of ${task.after}, which it builds on.`] : [];
  return [
    ...(own ? formatChanges(own) : []),
    ...formatLeft(pulled),
    ...[...describePlace(own?.checkout ?? "", task, ref), ...after].map(plainLine),
  ];
}
