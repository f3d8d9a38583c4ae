// Pushes a task's verified commit and opens its pull request. Each step looks first, so any of them can be repeated.
import { bash, type CommandResult, SLOW } from "../../../box/command-output.ts";
import { PATHS } from "../../../box/paths.ts";
import { runInBox } from "../../../box/warden/box-command.ts";
import { hasTaskMark, isMarked, markOf, taskMark } from "../../../forges/github/write.ts";
import { explainError, Failure } from "../../../lib/failure.ts";
import { quotedLine } from "../../../lib/plain-text.ts";
import { maskedTail } from "../../../secrets/warden/masked-tail.ts";
import type { Warden } from "../../../warden/context.ts";
import type { Task } from "../../task.ts";
import type { Queue } from "../../warden/queue.ts";
import { hasNoChange, NO_CHANGE } from "../due.ts";
import { isProblem } from "../failure.ts";
import * as calls from "../protocol.ts";
import { pullBody, pullTitle, updateComment } from "../texts.ts";
import { commentOnce } from "./comment.ts";
import { connectGithub, type Github } from "./github.ts";
import pushScript from "./push-task.sh?raw";

const NOT_THE_TASKS = 3;
const MAX_OTHER_NAMES = 5;

export type DeliveryParts = {
  github: Github;
  queue: Queue;
  box: string;
  /** Runs push-task.sh, with these arguments after the folder. */
  push(args: string[]): Promise<CommandResult>;
};

type PullText = { title: string; body: string };

class NoChange extends Failure {}

export function pushFromBox(warden: Warden, signal = new AbortController().signal): DeliveryParts["push"] {
  return (args) => runInBox({ warden, signal }, bash(pushScript, PATHS.workspace, ...args), SLOW);
}

/** The branch of the nearest task that it builds on whose pull request is open, or else its base, or else the default. */
export async function findTargetBranch(
  { github, queue }: Pick<DeliveryParts, "github" | "queue">,
  task: Task,
): Promise<string> {
  const earlier = task.after && queue.find(task.after);
  if (!earlier) {
    const named = task.base?.replace(/^(refs\/heads\/|(refs\/remotes\/)?origin\/)/, "");
    const isBranch = named && named.length < 256 && (await github.ask(calls.BRANCH_TIP, { branch: named }));
    return isBranch ? named : github.ask(calls.DEFAULT_BRANCH, {});
  }
  const branch = earlier.pullRequest?.branch;
  if (branch && (await github.ask(calls.FIND_PULL, { branch }))) return branch;
  if (!branch && earlier.branch && earlier.state === "review" && !hasNoChange(earlier)) {
    throw new Failure(`It builds on ${earlier.id}, which has no pull request yet.`);
  }
  return findTargetBranch({ github, queue }, earlier);
}

/** Puts the commit on the task's branch, or on one of another name if that is somebody else's. */
async function pushBranch({ github, box, push }: DeliveryParts, task: Task, commit: string, base: string) {
  const { id, branch: own = "", pullRequest, baseCommit = "" } = task;
  const { repository } = await github.ask(calls.ACCESS, {});
  const reserved = [base, await github.ask(calls.DEFAULT_BRANCH, {})];
  const others = Array.from({ length: MAX_OTHER_NAMES }, (_, at) => `${own}-${box}${at === 0 ? "" : `-${at + 1}`}`);
  const isAnothers = ({ body }: calls.Pull) =>
    isMarked(body) && !body.startsWith(hasTaskMark(body) ? taskMark(box, id) : markOf(box));

  for (const branch of new Set([pullRequest?.branch ?? own, ...others])) {
    if (reserved.includes(branch)) continue;
    const tip = await github.ask(calls.BRANCH_TIP, { branch });
    const pull = tip ? await github.ask(calls.FIND_PULL, { branch }) : null;
    const isKnown = pull !== null && pull.number === pullRequest?.number;
    if (pull && !isKnown && isAnothers(pull)) continue;
    if (tip === commit) return { branch, pull };
    const url = `https://github.com/${repository}.git`;
    const result = await push([url, commit, branch, tip ?? "", pullRequest?.commit ?? "", own, baseCommit]);
    if (result.code === NOT_THE_TASKS && !isKnown) continue;
    if (result.code === NOT_THE_TASKS) {
      throw new Failure(`Someone has pushed commits to ${branch} on GitHub that the task does not have.`, {
        next: `Run \`walledbox task revise ${id} "Fetch and merge origin/${branch}"\`.`,
      });
    }
    // The box's word is not taken for it, either way.
    if ((await github.ask(calls.BRANCH_TIP, { branch })) === commit) return { branch, pull };
    throw new Failure(`The push of ${branch} failed: ${quotedLine(maskedTail(result, 400), 400)}.`);
  }
  throw new Failure(`GitHub has other work under the name ${own}, and under each of the names tried in its place.`, {
    next: `Delete one of those branches, such as ${others[0]}.`,
  });
}

async function pushAndOpen(parts: DeliveryParts, task: Task, own?: PullText): Promise<Task["pullRequest"]> {
  const { github } = parts;
  const { id, verification, pullRequest: before } = task;
  const commit = verification?.commit;
  if (!commit || (commit === task.baseCommit && !before)) throw new NoChange(`${NO_CHANGE}: the task made no commit.`);
  const base = await findTargetBranch(parts, task);
  const { branch, pull } = await pushBranch(parts, task, commit, base);
  const text = { task: id, body: own?.body ?? pullBody(task) };
  if (!pull) {
    const opening = github.write(calls.OPEN_PULL, { ...text, title: pullTitle({ ...task, ...own }), branch, base });
    const { number, url } = await opening.catch((error) => {
      const isEmpty = isProblem(error, "invalid") && /No commits between/i.test(error.message);
      throw isEmpty ? new NoChange(`${NO_CHANGE}: ${base} on GitHub already has the task's commits.`) : error;
    });
    return { number, url, branch, commit };
  }
  const { number, url } = pull;
  // A person's description is left as it is. A pull request that the agent opened is taken over.
  if (isMarked(pull.body)) {
    const now = await github.write(calls.DESCRIBE_PULL, { ...text, number });
    if (number !== before?.number && now.base !== base) await github.write(calls.RETARGET_PULL, { number, base });
  }
  if (number === before?.number || !isMarked(pull.body)) {
    const body = updateComment(task, commit !== before?.commit);
    await commentOnce(github, { number, task: id, key: `update ${verification.time}`, body });
  }
  return { number, url, branch, commit };
}

/** Sets the task's `pullRequest`, or else its `undelivered`. It throws if trying again may help. */
export async function deliver(parts: DeliveryParts, id: string, own?: PullText): Promise<Task> {
  const { queue } = parts;
  try {
    const pullRequest = await pushAndOpen(parts, queue.get(id), own);
    return queue.change(id, (task) => ({ ...task, pullRequest, undelivered: undefined }));
  } catch (error) {
    const task = queue.change(id, (task) => ({ ...task, undelivered: explainError(error) }));
    if (error instanceof NoChange) return task;
    throw error;
  }
}

/** For a wave, which has its own text for a pull request. */
export async function deliverTask(
  warden: Warden,
  queue: Queue,
  id: string,
  { text, signal }: { text: PullText; signal: AbortSignal },
): Promise<Task> {
  const { name: box } = await warden.installed();
  return deliver({ github: connectGithub(), queue, box, push: pushFromBox(warden, signal) }, id, text);
}
