/** A delay that has doubled `times` times. It is for schedules; to try one call again, use p-retry. */
export function doubledMs(firstMs: number, times: number, longestMs: number): number {
  return Math.min(firstMs * 2 ** times, longestMs);
}

/** The wait after `failures` failures in a row: between half and all of a doubling delay. `random` is in [0, 1]. */
export function backoffMs(failures: number, random: number): number {
  return doubledMs(300, failures - 1, 8000) * (0.5 + random / 2);
}
