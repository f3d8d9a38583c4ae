import { pickEntries, TAR_END } from "../../lib/tar-entries.ts";
import type { LayerPlan } from "../job-task.ts";
import { deletionsOf, entryFilter, type Selection } from "../layer-selection.ts";
import { readLayerFacts, type Snapshot } from "../snapshot.ts";
import { savedTar } from "./restic.ts";

const factsOf = ({ id }: Snapshot) => readLayerFacts(id);

export function planLayer(snapshot: Snapshot, selection: Selection): LayerPlan {
  const facts = factsOf(snapshot);
  return { deletions: deletionsOf(selection, facts), packages: facts.packages, strays: facts.strays };
}

export async function* sendLayer(snapshot: Snapshot, selection: Selection): AsyncGenerator<Buffer> {
  if (snapshot.layer) {
    const isWanted = entryFilter(selection, factsOf(snapshot));
    yield* pickEntries(savedTar(snapshot.layer), ({ path }) => isWanted(path));
  }
  yield TAR_END;
}
