// An owner's checkout, a box's copy of it and a mirror, all with real git and without an engine.
import { dirname, join } from "node:path";
import { BEGIN, copyCheckout, sh } from "../../../checkout/test-rig.ts";
import type { TaskWork } from "../../../undo/task-work.ts";
import { syncMirror } from "../../job/mirror.ts";
import { readMirror, sendLfsObjects } from "../../job/mirror-read.ts";
import { formatPull } from "./format-pull.ts";
import { pullTask } from "./pull-task.ts";
import { type Mirror, pullWork } from "./pull-work.ts";

export async function makeProject(script = "") {
  const box = await copyCheckout(`${BEGIN} ${script}`);
  const top = dirname(box.copy);
  const mirror = join(top, "mirror");
  sh(top, "mkdir root");
  const sync = () => syncMirror(box.copy, mirror, { volumes: { root: "", folders: [box.copy, join(top, "root")] } });
  async function pull(replaced: Partial<Mirror> = {}, work?: TaskWork) {
    const { state } = await sync();
    const refs = new Map((await readMirror([], mirror)).refs);
    const sendLfs: Mirror["sendLfs"] = (ids, take) => take(sendLfsObjects(ids, mirror));
    const from = { address: [mirror], refs, state, sendLfs, ...replaced };
    const pulled = await (work
      ? pullTask(box.checkout, "box", from, work, () => {})
      : pullWork(box.checkout, "box", from, () => {}));
    return { ...pulled, state, text: formatPull(pulled, "box", true).join("\n") };
  }
  /** Each pulled name, with the subject at its tip. */
  const subjects = (folder = ".") =>
    box
      .asOwner(`git -C ${folder} for-each-ref --format='%(refname:lstrip=3) %(subject)' refs/remotes/box`)
      .replace(/@\d{8}-\d{6}/g, "@DATE")
      .split("\n")
      .filter(Boolean);
  return { ...box, mirror, sync, pull, subjects };
}
