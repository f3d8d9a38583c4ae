import { type BoxState, refNameSchema } from "../../backups/box-state.ts";
import { makeStandIn } from "../../backups/job/mirror-source.ts";
import { parseRefs } from "../../backups/ref-names.ts";
import { type CheckpointOrder, isUndoId } from "../checkpoint-id.ts";
import { readGitFolders, savedText } from "./git-folder.ts";
import { type Place, pathInJob, requireSaved, withReading } from "./place.ts";
import { storeCheckpoint } from "./store.ts";

const MAX_TRACKING_REFS = 1000;
/** A symbolic ref, such as origin/HEAD, gets an empty line. */
const FORMAT = "--format=%(if)%(symref)%(then)%(else)%(refname) %(objectname)%(end)";

function readTracking(place: Place, path: string): Promise<Record<string, string>> {
  return withReading(place, async (reading) => {
    const { ask } = makeStandIn(reading, pathInJob(place, path));
    const refs = parseRefs(await ask("for-each-ref", FORMAT, `--count=${MAX_TRACKING_REFS}`, "refs/remotes"));
    return Object.fromEntries([...refs].filter(([ref]) => refNameSchema.safeParse(ref).success));
  });
}

/** `state` is what a sync of the mirror has just found. */
export async function takeCheckpoints(place: Place, state: BoxState, orders: CheckpointOrder[]): Promise<void> {
  // Once this is stored, the undo counts as begun.
  if (orders.some(({ id, at }) => isUndoId(id) && at === "before")) requireSaved(state);
  const gitFolders = readGitFolders(place.volumes, state);
  for (const each of gitFolders)
    if (/^\[remote /m.test(savedText(each, "config")))
      each.tracking = await readTracking(place, each.path).catch(() => undefined);
  if (orders.some(({ notAfterMs }) => notAfterMs !== undefined && Date.now() > notAfterMs)) return;
  for (const order of orders)
    storeCheckpoint(place.mirror, order, { format: 1, state, gitFolders, undid: order.undid });
}
