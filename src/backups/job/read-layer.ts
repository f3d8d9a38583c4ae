import { pickEntries, TAR_END } from "../../lib/tar-entries.ts";
import type { LayerPlan } from "../job-task.ts";
import { entryFilter, listDeletions, type Selection } from "../layer-selection.ts";
import { readLayerFacts, type Snapshot } from "../snapshot.ts";
import { savedTar } from "./restic.ts";

export function planLayer(snapshot: Snapshot, selection: Selection): LayerPlan {
  const facts = readLayerFacts(snapshot.id);
  return { deletions: listDeletions(selection, facts), packages: facts.packages, strays: facts.strays };
}

export async function* sendLayer(snapshot: Snapshot, selection: Selection): AsyncGenerator<Buffer> {
  if (snapshot.layer) {
    const isWanted = entryFilter(selection, readLayerFacts(snapshot.id));
    yield* pickEntries(savedTar(snapshot.layer), ({ path }) => isWanted(path));
  } else yield TAR_END;
}
