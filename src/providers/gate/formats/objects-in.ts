import { isObject } from "../../../lib/is-object.ts";

/** Every object that is reached through arrays and through those keys. The box chooses the depth, so it is a loop. */
export function objectsIn(value: unknown, keys: string[]): Record<string, unknown>[] {
  const found: Record<string, unknown>[] = [];
  const pending = [value];
  while (pending.length > 0) {
    const item = pending.pop();
    if (Array.isArray(item)) for (const element of item) pending.push(element);
    else if (isObject(item)) {
      found.push(item);
      for (const key of keys) pending.push(item[key]);
    }
  }
  return found;
}
