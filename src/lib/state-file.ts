// The store for state files. A damaged file is set aside and reported, and work goes on as if it were missing, unless
// its kind fails closed. A file of a newer version is refused, and is never moved or overwritten.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { errorCode, errorMessage } from "./failure.ts";
import { tryParseJson } from "./lines.ts";
import { type Damage, parseOrReport, type RecordKind, refuseNewerFormat, type Unversioned } from "./record.ts";
import { writeAtomically } from "./write-atomically.ts";

export type ReportDamage = (damage: Damage) => void;

/** For a command, whose owner is reading its output. */
export const printDamage: ReportDamage = ({ text, next }) => console.error(`${text} ${next}`.trim());

export const setAsidePath = (path: string) => `${path}.damaged`;

/** Undefined if the file is missing. One that the disk can no longer read is as damaged as an empty one. */
export function readStoredText(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    if (errorCode(error) === "EIO") return "";
    throw error;
  }
}

/** The paths of a folder's records, in order. Drafts and files that were set aside are left out. */
export function listRecords(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names.filter((name) => name.endsWith(".json")).map((name) => join(folder, name));
}

/** Undefined if the file is missing, or was damaged and is now set aside. */
export function loadRecord<T>(kind: RecordKind<T>, path: string, report = printDamage): T | undefined {
  const text = readStoredText(path);
  if (text === undefined) return undefined;
  return parseOrReport(kind, path, text, (damage) => {
    let outcome = `It was set aside as ${setAsidePath(path)}.`;
    try {
      renameSync(path, setAsidePath(path));
    } catch (error) {
      outcome = `It could not be set aside: ${errorMessage(error)}.`;
    }
    report({ ...damage, text: `${kind.name} was damaged. ${outcome}` });
  });
}

/** The folder must exist. */
export function replaceRecord<T>(kind: RecordKind<T>, path: string, value: Unversioned<T>, mode?: number): void {
  refuseNewerFormat(Object(tryParseJson(readStoredText(path) ?? "")).format, kind.version, kind.name);
  writeAtomically(path, kind.stringify(value), mode);
}

/** Makes the folder if it is missing. */
export function saveRecord<T>(kind: RecordKind<T>, path: string, value: Unversioned<T>, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  replaceRecord(kind, path, value, mode);
}

/** A record that one process owns, and so reads only once. */
export function openStateFile<T>(kind: RecordKind<T>, path: string, fresh: Unversioned<T>, report: ReportDamage) {
  let value: T = loadRecord(kind, path, report) ?? kind.parse(kind.stringify(fresh));
  let isSaved = true;
  function save(next: T): void {
    replaceRecord(kind, path, next as Unversioned<T>);
    value = next;
    isSaved = true;
  }
  function set(next: T): void {
    if (isSaved && isDeepStrictEqual(next, value)) return;
    try {
      save(next);
    } catch (error) {
      if (isSaved) console.error(`${kind.name} cannot be written: ${errorMessage(error)}`);
      value = next;
      isSaved = false;
    }
  }
  return {
    get: () => value,
    /** Takes the value even on a full disk. It then lasts until the process ends, or a later write succeeds. */
    set,
    /** As `set`, for some of the fields. */
    change: (fields: Partial<T>) => set({ ...value, ...fields }),
    /** As `change`, but it throws if the disk refuses, and then nothing has changed. */
    commit: (fields: Partial<T>) => save({ ...value, ...fields }),
    /** False while the disk refuses the latest value. */
    isSaved: () => isSaved,
  };
}
