export const NETWORK_ATTEMPTS = 4;
const FIRST_DELAY_MS = 300;
const LONGEST_DELAY_MS = 8000;

/** The wait after `failures` failures in a row: between half and all of a doubling delay. `random` is in [0, 1]. */
export function backoffMs(failures: number, random: number): number {
  return Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS) * (0.5 + random / 2);
}
