import { Failure } from "./failure.ts";

/** The version that every stored file, record, event and label carries. */
export const FORMAT = 1;

/** Refuses what a later walledbox stored, since reading it as this format could lose part of it. */
export function refuseNewerFormat(format: unknown, what: string, exitCode: 1 | 2 = 1): void {
  if (typeof format === "number" && format > FORMAT) {
    throw new Failure(`${what} has format ${format}, and this walledbox knows formats up to ${FORMAT}.`, {
      next: "Upgrade walledbox. Nothing was changed.",
      exitCode,
    });
  }
}

/** Parses a stored JSON record, refusing a newer format before its shape is looked at. */
export function parseStored<T>(schema: { parse(value: unknown): T }, json: string, what: string): T {
  try {
    const value: unknown = JSON.parse(json);
    if (typeof value === "object" && value !== null && "format" in value) refuseNewerFormat(value.format, what);
    return schema.parse(value);
  } catch (error) {
    if (error instanceof Failure) throw error;
    // The parser's own message may quote the record, and some records hold a token.
    throw new Failure(`${what} is damaged.`);
  }
}
