const typeName = (value: unknown) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);

/**
 * The fields of the released program's JSON that today's lacks, or has with another type. Added fields and items
 * are allowed, and so is a value where the release had null.
 */
export function lostFields(released: unknown, current: unknown, path = ""): string[] {
  if (released === null && current !== undefined) return [];
  if (typeName(released) !== typeName(current)) return [`${path}: ${typeName(released)} became ${typeName(current)}`];
  if (Array.isArray(released) && Array.isArray(current)) {
    // Items may differ in shape, as a log's do, so each is held to the one that fits it best.
    return released.flatMap((item, index) => {
      const fits = current.map((other) => lostFields(item, other, `${path}[${index}]`));
      return fits.sort((a, b) => a.length - b.length)[0] ?? [`${path}[${index}] is missing`];
    });
  }
  if (typeof released !== "object" || released === null) return [];
  return Object.entries(released).flatMap(([key, value]) => lostFields(value, Object(current)[key], `${path}.${key}`));
}
