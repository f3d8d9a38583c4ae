import type { Engine } from "../../engine/client.ts";
import { readWardenRecord } from "../../journal/cli/read-journal.ts";
import { formatSize } from "../../lib/size.ts";
import type { Installed } from "../../policy/installed.ts";
import type { StatusPart } from "../../status/cli/part.ts";
import { STORAGE_FILE, type StorageStatus, storageRecord } from "../protocol.ts";
import { classifyUsage, storageBounds } from "../settings.ts";

const LEVEL_WORDS = {
  ok: "",
  warning: ", nearly full",
  "repair-only": ", so the agent may only free up space",
  full: ", full",
};

/** What the warden last recorded. It starts nothing. */
export async function recordedStorage(engine: Engine, box: string): Promise<StorageStatus> {
  return (await readWardenRecord(engine, box, storageRecord, STORAGE_FILE)) ?? {};
}

export function storageReport({ measurement, freeBytes, stoppedBy }: StorageStatus, { walls }: Installed) {
  const { budgetBytes, reserveBytes } = storageBounds(walls.storage);
  const level = measurement && classifyUsage(measurement.usedBytes, budgetBytes);
  const json = {
    level: level ?? null,
    stoppedBy: stoppedBy ?? null,
    usedBytes: measurement?.usedBytes ?? null,
    budgetBytes,
    freeBytes: freeBytes ?? measurement?.freeBytes ?? null,
    reserveBytes,
    measuredAt: measurement?.measuredAt ?? null,
  };
  const use =
    measurement && level
      ? `the box uses ${formatSize(measurement.usedBytes)} of its ${formatSize(budgetBytes)} budget ` +
        `(${Math.floor((measurement.usedBytes / budgetBytes) * 100)}%${LEVEL_WORDS[level]})`
      : `not measured yet; the budget is ${formatSize(budgetBytes)}`;
  const free = json.freeBytes === null ? "" : `${formatSize(json.freeBytes)} free on the engine's disk; `;
  const rows: [string, string][] = [
    ["Storage", use],
    ["Disk", `${free}the box is stopped if less than ${formatSize(reserveBytes)} is free`],
  ];
  return { json, rows };
}

export const storagePart: StatusPart = async ({ engine, box, installed, warden }) => {
  const storage = installed && storageReport(warden?.storage ?? (await recordedStorage(engine, box.name)), installed);
  return { json: { storage: storage?.json ?? null }, rows: storage?.rows ?? [] };
};
