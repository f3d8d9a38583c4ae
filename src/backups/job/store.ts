// The records beside the restic repository.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { FORMAT, parseStored } from "../../lib/format.ts";
import type { Catalog } from "../job-task.ts";
import { catalogOf, digestSchema, STORE } from "../snapshot.ts";

/** The names of a folder's records, less their ending. */
export function recordsIn(folder: string): string[] {
  return (existsSync(folder) ? readdirSync(folder) : []).flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);
}

export function readRecord(folder: string, name: string): string {
  return readFileSync(`${folder}/${name}.json`, "utf8");
}

/** A record appears whole or not at all. */
export function writeRecord(folder: string, name: string, value: object): void {
  const draft = `${dirname(folder)}/record.new`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(draft, JSON.stringify(value), { flush: true });
  renameSync(draft, `${folder}/${name}.json`);
}

export function readCatalog(): Catalog {
  return {
    snapshots: catalogOf(recordsIn(STORE.catalog).map((id) => readRecord(STORE.catalog, id))),
    images: recordsIn(STORE.images),
  };
}

const imageRecordSchema = z.object({ format: z.literal(FORMAT), tar: digestSchema });

/** restic's id for a saved image. */
export function imageTarOf(image: string): string {
  return parseStored(imageRecordSchema, readRecord(STORE.images, image), "The record of a saved image").tar;
}
