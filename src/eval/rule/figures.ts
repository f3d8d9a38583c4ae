import { plainJson } from "../../lib/plain-text.ts";

export function figure(value: number | null, digits = 2): string {
  if (value === null) return "undefined";
  return Number.isFinite(value) ? value.toFixed(digits) : `${value < 0 ? "-" : ""}∞`;
}

export function pFigure(p: number): string {
  return p === 0 ? "0" : String(Number(p.toPrecision(3)));
}

export function percent(share: number | null): string {
  return share === null ? "undefined" : `${Number((share * 100).toFixed(1))}%`;
}

/** JSON has no infinity and would write null, which here means "undefined". So it is written as a string. */
export function jsonWithInfinities(value: unknown): string {
  const spelled = (_key: string, each: unknown) => (each === Infinity || each === -Infinity ? String(each) : each);
  return plainJson(JSON.parse(JSON.stringify(value, spelled)), 2);
}
