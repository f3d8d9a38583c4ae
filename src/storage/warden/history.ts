import type { Measurement, StorageStatus } from "../protocol.ts";

const SAMPLES_KEPT = 31 * 24;

/** Keeps the last measurement of each hour. */
export function withSample(history: StorageStatus["history"] = [], { measuredAt, usedBytes }: Measurement) {
  const earlier = history.filter(({ time }) => time.slice(0, 13) !== measuredAt.slice(0, 13));
  return [...earlier, { time: measuredAt, usedBytes }].slice(-SAMPLES_KEPT);
}
