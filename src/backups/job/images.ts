import { FORMAT } from "../../lib/format.ts";
import { pickEntries, TAR_END } from "../../lib/tar-entries.ts";
import { STORE } from "../snapshot.ts";
import { openForWriting, savedTar, saveTar } from "./restic.ts";
import { imageTarOf, writeRecord } from "./store.ts";

async function* wholeTar(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield* pickEntries(chunks, () => true);
  yield TAR_END;
}

export async function saveImage(image: string, exported: AsyncIterable<Buffer>): Promise<void> {
  await openForWriting();
  const { id } = await saveTar(wholeTar(exported));
  writeRecord(STORE.images, image, { format: FORMAT, tar: id });
}

export function sendImage(image: string): AsyncGenerator<Buffer> {
  return wholeTar(savedTar(imageTarOf(image)));
}
