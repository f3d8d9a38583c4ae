// rotating-file-stream does not fit: it writes later, from a buffer. The gate must know that a line is in the file before
// it dials, and the warden and the hook may end at any moment after theirs.
import { appendFileSync, closeSync, existsSync, fstatSync, openSync, readSync, renameSync, statSync } from "node:fs";

/** `paths` begins with the file that is written, and goes on to ever older ones. */
export type RotatingLog = { paths: string[]; maxFileBytes: number };

function rotate(paths: string[]): void {
  paths.reduceRight((older, newer) => {
    if (existsSync(newer)) renameSync(newer, older);
    return newer;
  });
}

/** `line` ends with a line break. Throws unless all of it was written. */
export function appendToLog({ paths, maxFileBytes }: RotatingLog, line: string): void {
  const [path = ""] = paths;
  const bytes = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  if (bytes > 0 && bytes + Buffer.byteLength(line) > maxFileBytes) rotate(paths);
  const file = openSync(path, "a+", 0o644);
  try {
    // A crash or a full disk can leave half a line, which must not spoil this one.
    const last = Buffer.from("\n");
    readSync(file, last, 0, 1, Math.max(fstatSync(file).size - 1, 0));
    appendFileSync(file, last.toString() === "\n" ? line : `\n${line}`);
  } finally {
    closeSync(file);
  }
}
