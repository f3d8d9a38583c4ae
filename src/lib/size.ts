export const MIB = 1024 ** 2;
export const GIB = 1024 * MIB;

const UNITS = ["", "k", "m", "g", "t"];

/** Reads `4g`, `4 GB`, `4GiB` or `1,5 GB` as bytes. Every unit is a power of 1024, as it is for Docker. */
export function parseSize(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+|,\d{1,2})?)\s*(?:([kmgt])(?:i?b|i)?|b)$/i.exec(text.trim());
  if (!match?.[1]) return undefined;
  return Math.round(Number(match[1].replace(",", ".")) * 1024 ** UNITS.indexOf(match[2]?.toLowerCase() ?? ""));
}

export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);
  const unit = power === 0 ? "B" : `${UNITS[power]?.toUpperCase()}iB`;
  return `${Number((bytes / 1024 ** power).toFixed(2))} ${unit}`;
}
