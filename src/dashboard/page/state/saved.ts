import { orElse } from "../../../lib/or-else.ts";

// A browser may refuse storage, or have none left. The page then works, and only forgets more at a reload.
type Place = "localStorage" | "sessionStorage";

export function readSaved(place: Place, key: string): string | undefined {
  return orElse(() => window[place].getItem(key) ?? undefined, undefined);
}

export function save(place: Place, key: string, value: string): boolean {
  try {
    window[place].setItem(key, value);
    return true;
  } catch {
    return false;
  }
}
