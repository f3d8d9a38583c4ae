import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { PATHS } from "../../box/paths.ts";
import { FORMAT, parseStored } from "../../lib/format.ts";
import { type Measurement, STORAGE_RECORD, type StorageStatus, storageRecordSchema } from "../protocol.ts";

const PATH = `${PATHS.journal}/${STORAGE_RECORD}`;

export function readRecord(): StorageStatus {
  if (!existsSync(PATH)) return {};
  const { measurement, stoppedBy } = parseStored(storageRecordSchema, readFileSync(PATH, "utf8"), "The storage record");
  return { measurement, stoppedBy };
}

export function saveRecord(status: StorageStatus): void {
  try {
    writeFileSync(`${PATH}.new`, JSON.stringify({ format: FORMAT, ...status }), { flush: true });
    renameSync(`${PATH}.new`, PATH);
  } catch (error) {
    // On a full disk the next warden sees the reason for itself.
    console.error(`The storage record cannot be written: ${error}`);
  }
}

const SAMPLES_KEPT = 31 * 24;

/** Keeps the last measurement of each hour. */
export function withSample(history: StorageStatus["history"] = [], { measuredAt, usedBytes }: Measurement) {
  const earlier = history.filter(({ time }) => time.slice(0, 13) !== measuredAt.slice(0, 13));
  return [...earlier, { time: measuredAt, usedBytes }].slice(-SAMPLES_KEPT);
}
