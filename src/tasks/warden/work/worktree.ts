// A task's branch and worktree. Each function can be called again after a crash at any point.
import { bash } from "../../../box/command-output.ts";
import { PATHS } from "../../../box/paths.ts";
import type { CommandScope } from "../../../box/warden/box-command.ts";
import { ifLoggedIn } from "../../../forges/git-host/warden/logged-in.ts";
import { TRAILER } from "../../../identity/box-setup.ts";
import { hasIdentity } from "../../../identity/settings.ts";
import { githubRepository } from "../../../policy/repository.ts";
import { type Task, worktreeFolder } from "../../task.ts";
import { branchTip, checkout, findStart, parseCommit, requireBranch, runForOutput } from "./git.ts";
import makeBranch from "./make-branch.sh?raw";
import saveWorkScript from "./save-work.sh?raw";
import { setUp } from "./set-up.ts";

const SET_UP_MINUTES = 60;

/** The last piece of work that was begun on each task's worktree. */
const underWay = new Map<string, Promise<unknown>>();

/** The owner can cancel or retry a task while its worktree is being made or removed. */
function inTurn<T>({ id }: Task, work: () => Promise<T>): Promise<T> {
  const result = (underWay.get(id) ?? Promise.resolve()).then(work, work);
  const forget = () => underWay.get(id) === result && underWay.delete(id);
  underWay.set(id, result);
  result.then(forget, forget);
  return result;
}

async function chooseStart(scope: CommandScope, task: Task): Promise<string> {
  const { url } = (await scope.warden.installed()).walls.repository;
  const repository = githubRepository(url);
  const remote = repository ? `https://github.com/${repository}.git` : await ifLoggedIn(url);
  return findStart(scope, task.base ?? "HEAD", remote);
}

/** `startFrom` is the commit of the task that this one comes after. */
export function prepareWorktree(scope: CommandScope, task: Task, startFrom?: string): Promise<{ baseCommit: string }> {
  return inTurn(task, async () => {
    const [branch, folder] = [requireBranch(task), worktreeFolder(task.id)];
    const start = task.baseCommit ?? startFrom ?? (await chooseStart(scope, task));
    const command = bash(makeBranch, PATHS.workspace, branch, start, task.id, task.baseCommit ? "" : folder);
    const fork = await runForOutput(scope, `make the branch ${branch}`, command);
    const found = await checkout(scope, `make a worktree for ${branch}`, folder, "open", branch);
    // If that save were finished after another session, it would put the branch and the files back to before it.
    if (found === "unsaved") await save(scope, describeWorktree(task));
    else if (found !== "ready") {
      const tip = await branchTip(scope, branch);
      await setUp(scope, folder, SET_UP_MINUTES);
      await checkout(scope, "finish the worktree", folder, "finish", tip);
    }
    return { baseCommit: task.baseCommit ?? parseCommit(fork) };
  });
}

export type Worktree = { folder: string; branch: string; message: string };

/** Resolves to whether the branch now holds all the work. A repository inside the worktree may not fit on it. */
async function save(scope: CommandScope, { folder, branch, message }: Worktree): Promise<boolean> {
  if ((await checkout(scope, "look at the worktree", folder, "find_work")) !== "ready") return true;
  const trailer = hasIdentity((await scope.warden.installed()).git) ? `\n\n${TRAILER}` : "";
  const command = bash(saveWorkScript, PATHS.workspace, folder, branch, `${message}${trailer}`);
  return (await runForOutput(scope, `commit the work on ${branch}`, command)) === "";
}

/** The branch stays. So does a worktree with work that could not be put on the branch. */
export async function closeWorktree(scope: CommandScope, worktree: Worktree): Promise<void> {
  if (await save(scope, worktree)) await checkout(scope, "remove the worktree", worktree.folder, "remove");
}

function describeWorktree(task: Task): Worktree {
  const { id, source, claim, title } = task;
  const finished = source.type === "wave" ? `Resolve issue ${source.number}` : title;
  const subject = claim === undefined ? `Unfinished: ${title}` : finished;
  const message = `${subject}\n\nwalledbox committed what the agent of ${id} had left uncommitted.`;
  return { folder: worktreeFolder(id), branch: requireBranch(task), message: message.replaceAll("\0", "") };
}

/** Commits what the agent left on the task's branch. No session of the task may be running. */
export async function saveWork(scope: CommandScope, task: Task): Promise<void> {
  if (task.branch) await inTurn(task, () => save(scope, describeWorktree(task)));
}

export async function removeWorktree(scope: CommandScope, task: Task): Promise<void> {
  if (!task.branch) return;
  await inTurn(task, async () => {
    await checkout(scope, "remove the check's checkout", checkFolder(task), "remove");
    await closeWorktree(scope, describeWorktree(task));
  });
}

export const checkFolder = ({ id }: Task) => `${worktreeFolder(id)}-check`;
