import { saveRecord } from "../../lib/state-file.ts";
import { pickEntries } from "../../lib/tar-entries.ts";
import { imageRecord, STORE } from "../snapshot.ts";
import { openForWriting, savedTar, saveTar } from "./restic.ts";
import { imageTarPath } from "./store.ts";

/** Passes a tar on, and fails if it is cut short. */
const wholeTar = (chunks: AsyncIterable<Buffer>) => pickEntries(chunks, () => true);

export async function saveImage(image: string, exported: AsyncIterable<Buffer>): Promise<void> {
  await openForWriting();
  const { id } = await saveTar(wholeTar(exported));
  saveRecord(imageRecord, `${STORE.images}/${image}.json`, { tar: id });
}

export function sendImage(image: string): AsyncGenerator<Buffer> {
  return wholeTar(savedTar(imageTarPath(image)));
}
