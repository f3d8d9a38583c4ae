// Each kind of stored record has its own schema, version and migrations. The version is stored as `format`.
import { Failure } from "./failure.ts";
import { tryParseJson } from "./lines.ts";

/** A record that cannot be used. The message never quotes it, since some records hold a token. */
export class UnreadableRecord extends Failure {}
export class DamagedRecord extends UnreadableRecord {}

/** What to tell the owner of a damaged record. */
export type Damage = { file: string; text: string; next: string };

type Definition<T> = {
  /** It begins a sentence: "The list of alerts". */
  name: string;
  /** Describes the newest version. */
  schema: { safeParse(value: unknown): { data?: T } };
  /** The first turns version 1 into version 2, and so on. Adding one raises the version. */
  migrations?: ((older: Record<string, unknown>) => object)[];
  /** Damage is an error and the file stays, for a record that it is not safe or not possible to go on without. */
  failsClosed?: boolean;
  /** What the owner should do about damage. */
  next?: string;
  /** For a record that people read. */
  indent?: number;
};

export type RecordKind<T> = Definition<T> & {
  version: number;
  /** Throws if the text is damaged or of a newer version. */
  parse(text: string, name?: string): T;
  /** The records of a JSONL text. A damaged line is passed over, and a newer version is refused. */
  parseLines(text: string): T[];
  /** For the warden, which must keep running: a line of a newer version is passed over too. */
  parseKnownLines(text: string): T[];
  /** One line, unless the kind is indented. */
  stringify(value: Unversioned<T>): string;
};

export type Unversioned<T> = T extends unknown ? Omit<T, "format"> : never;

/** Refuses what a later walledbox stored, since reading it as the `known` version could lose part of it. */
export function refuseNewerFormat(format: unknown, known: number, name: string, exitCode: 1 | 2 = 1): void {
  if (typeof format !== "number" || format <= known) return;
  throw new UnreadableRecord(`${name} has format ${format}, and this walledbox knows formats up to ${known}.`, {
    next: "Upgrade walledbox. Nothing was changed.",
    exitCode,
  });
}

export function defineRecord<T extends { format: number }>(definition: Definition<T>): RecordKind<T> {
  const { schema, migrations = [], next, indent } = definition;
  const version = migrations.length + 1;

  function read(text: string, refusedAs?: string): T | undefined {
    let value = Object(tryParseJson(text));
    if (refusedAs) refuseNewerFormat(value.format, version, refusedAs);
    try {
      for (const [index, migrate] of migrations.entries())
        if (value.format === index + 1) value = { ...migrate(value), format: index + 2 };
    } catch {
      // A migration is given what was stored, which may be damaged.
      return undefined;
    }
    return schema.safeParse(value).data;
  }

  return {
    ...definition,
    version,
    parse(text, name = definition.name) {
      const value = read(text, name);
      if (value === undefined) throw new DamagedRecord(`${name} is damaged.`, { next });
      return value;
    },
    parseLines: (text) => text.split("\n").flatMap((line) => read(line, definition.name) ?? []),
    parseKnownLines: (text) => text.split("\n").flatMap((line) => read(line) ?? []),
    stringify: (value) => `${JSON.stringify({ format: version, ...value }, null, indent)}\n`,
  };
}

/** For a reader that may not move the file. A damaged record is reported, and then taken as missing. */
export function parseOrReport<T>(kind: RecordKind<T>, file: string, text: string, report: (damage: Damage) => void) {
  try {
    return kind.parse(text);
  } catch (error) {
    if (!(error instanceof DamagedRecord) || kind.failsClosed) throw error;
    report({ file, text: `${kind.name} (${file}) is damaged.`, next: kind.next ?? "" });
    return undefined;
  }
}
