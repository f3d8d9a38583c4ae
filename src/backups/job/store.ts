// The records beside the restic repository.
import { basename } from "node:path";
import { listRecords, readStoredText } from "../../lib/state-file.ts";
import type { Catalog } from "../job-task.ts";
import { imageRecord, readSnapshotCatalog, STORE } from "../snapshot.ts";

/** The names of a folder's records, less their ending. */
export function recordsIn(folder: string): string[] {
  return listRecords(folder).map((path) => basename(path, ".json"));
}

export function readCatalog(): Catalog {
  return { snapshots: readSnapshotCatalog(), images: recordsIn(STORE.images) };
}

/** restic's id for a saved image. */
export function imageTarPath(image: string): string {
  return imageRecord.parse(readStoredText(`${STORE.images}/${image}.json`) ?? "").tar;
}
