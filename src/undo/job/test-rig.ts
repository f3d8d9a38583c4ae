// A repository that stands for a box's, with its mirror. Sessions are shell scripts.
import { dirname, join } from "node:path";
import { syncMirror } from "../../backups/job/mirror.ts";
import { BEGIN, makeHome, sh } from "../../checkout/test-rig.ts";
import type { CheckpointOrder } from "../checkpoint-id.ts";
import { repairGitFolder } from "./damage.ts";
import { planUndo } from "./plan.ts";
import { takeCheckpoints } from "./take-checkpoint.ts";
import { undoTo } from "./undo.ts";

/** `setUp` runs in the repository, and may move to another. */
export function makeBox(setUp = "") {
  const home = makeHome(`${BEGIN}\n${setUp}\nprintf %s "$PWD" >~/workspace`);
  const workspace = sh(home, "cat workspace");
  const volumes = { root: "", folders: [home] };
  const place = { workspace, volumes, mirror: join(dirname(home), "mirror") };
  const run = (script: string) => sh(workspace, script);
  async function sync(order?: CheckpointOrder): Promise<void> {
    const { state } = await syncMirror(workspace, place.mirror, { volumes });
    if (order) await takeCheckpoints(place, state, [order]);
  }
  let undos = 0;
  const newUndoId = () => `undo-${String(++undos).padStart(6, "0")}`;
  return {
    ...place,
    home,
    run,
    sync,
    newUndoId,
    async session(id: string, script: string): Promise<void> {
      await sync({ id, at: "before" });
      run(script);
      await sync({ id, at: "after" }).catch(() => {});
    },
    /** The warden's steps. */
    async undo(name: string) {
      const subject = { id: name };
      await sync().catch(() => {});
      const plan = await planUndo(place, subject);
      if (!plan.isNeeded) return { plan, undo: "", notes: [] };
      const id = newUndoId();
      const repaired = plan.damage ? await repairGitFolder(place, subject, id) : [];
      await sync({ id, at: "before" });
      const { undo, undid, notes } = await undoTo(place, subject, id);
      await sync({ id: undo, at: "after", undid });
      return { plan, undo, notes: [...repaired, ...notes] };
    },
  };
}
