const DAY_MS = 86_400_000;
const MAX_IMAGE_DAYS = 30;

export const isOld = (createdMs: number, nowMs: number) => nowMs - createdMs > MAX_IMAGE_DAYS * DAY_MS;

/** In whole days. The engine's clock may be ahead of this machine's. */
export const ageInDays = (createdMs: number, nowMs: number) => Math.max(Math.floor((nowMs - createdMs) / DAY_MS), 0);
