const UNIT_MS: Record<string, number> = { w: 604_800_000, d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
const PART = /(\d+(?:\.\d+)?)\s*([smhdw])\s*/gy;

/** Reads `90s`, `10m`, `2h`, `7d`, `1w` or `1h30m` as milliseconds. */
export function parseDuration(text: string): number | undefined {
  const typed = text.trim().toLowerCase();
  const parts = [...typed.matchAll(PART)];
  if (parts.length === 0 || parts.map(([part]) => part).join("") !== typed) return undefined;
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}

/** To the second, in the form that `parseDuration` reads. */
export function formatDuration(milliseconds: number): string {
  let left = Math.round(milliseconds / 1000) * 1000;
  let text = "";
  for (const [unit, size] of Object.entries(UNIT_MS)) {
    if (left >= size) text += `${Math.floor(left / size)}${unit}`;
    left %= size;
  }
  return text || "0s";
}
