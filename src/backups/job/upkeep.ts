import { existsSync, rmSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { Failure } from "../../lib/failure.ts";
import { parseLayerFacts, STORE } from "../snapshot.ts";
import { openForWriting, restic } from "./restic.ts";
import { imageTarOf, readCatalog, readRecord, recordsIn } from "./store.ts";

const FORGET_AT_ONCE = 500;

/** Drops snapshots, and then all that no snapshot needs, such as what an interrupted one left. */
export async function tidy(drop: string[]): Promise<void> {
  if (!existsSync(STORE.repository)) return;
  await openForWriting();
  for (const id of drop) rmSync(`${STORE.catalog}/${id}.json`, { force: true });
  const { snapshots, images } = readCatalog();
  // What a damaged record names is unknown, so nothing can be called unneeded. `verify` reports it.
  if (snapshots.length < recordsIn(STORE.catalog).length) return;

  for (const id of recordsIn(STORE.layers).filter((id) => !snapshots.some((snapshot) => snapshot.id === id)))
    rmSync(`${STORE.layers}/${id}.json`);
  for (const image of images.filter((image) => !snapshots.some((snapshot) => snapshot.image === image)))
    rmSync(`${STORE.images}/${image}.json`);
  const needed = new Set([
    ...snapshots.flatMap(({ volumes, layer }) => [volumes, layer]),
    ...recordsIn(STORE.images).map(imageTarOf),
  ]);
  const stored = await readdir(`${STORE.repository}/snapshots`);
  const unneeded = stored.filter((id) => /^[0-9a-f]{64}$/.test(id) && !needed.has(id));
  while (unneeded.length > 0) await restic(["forget", ...unneeded.splice(0, FORGET_AT_ONCE)]);
  await restic(["prune", "--quiet"]);
}

function checkRecords(): void {
  const { snapshots } = readCatalog();
  const damaged = recordsIn(STORE.catalog).find((id) => !snapshots.some((snapshot) => snapshot.id === id));
  if (damaged) throw new Failure(`The record of the snapshot ${damaged} is damaged.`);
  for (const { id, volumes, layer } of snapshots) {
    if (layer) parseLayerFacts(readRecord(STORE.layers, id));
    if ([volumes, layer].some((part) => part && !existsSync(`${STORE.repository}/snapshots/${part}`)))
      throw new Failure(`A part of the snapshot ${id} is missing.`);
  }
}

/** Checks the store's structure, and reads `share` of its data: "1/1" for all, "3/7" for the third seventh. */
export async function verify(share: string): Promise<void> {
  if (!existsSync(STORE.repository)) return;
  await openForWriting();
  try {
    await restic(["check", "--quiet", `--read-data-subset=${share}`]);
  } catch (error) {
    // Until the index forgets what is lost, new snapshots would count on it too.
    const output = error instanceof Failure ? error.output : undefined;
    const packs = /restic repair packs ((?:[0-9a-f]{64} ?)+)/.exec(output ?? "")?.[1]?.trim();
    await restic(["repair", "index"]).catch(() => {});
    if (packs) await restic(["repair", "packs", ...packs.split(" ")], { cwd: "/tmp" }).catch(() => {});
    throw new Failure("The snapshots' store is damaged, so some snapshots may not restore.", {
      output,
      next: "Check the engine's disk, then run `walledbox snapshot`: it stores again what was lost.",
    });
  }
  checkRecords();
}
