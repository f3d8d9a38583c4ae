import { closeSync, existsSync, fstatSync, openSync, readSync, renameSync, writeSync } from "node:fs";
import { join } from "node:path";
import { NET_LOG_FILES } from "../../network/net-event.ts";

const MAX_FILE_BYTES = 8 * 1024 ** 2;

/**
 * Appends lines to the log, and says whether each was written. It is synchronous so that nothing is dialled before its
 * line is in the file.
 */
export function logFile(folder: string, maxFileBytes = MAX_FILE_BYTES): (line: string) => boolean {
  const paths = NET_LOG_FILES.map((name) => join(folder, name));
  let file: { fd: number; size: number } | undefined;

  function open() {
    const fd = openSync(join(folder, NET_LOG_FILES[0]), "a+", 0o644);
    file = { fd, size: fstatSync(fd).size };
    // A full disk can leave half a line, which must not spoil the next one.
    const last = Buffer.from("\n");
    if (file.size > 0) readSync(fd, last, 0, 1, file.size - 1);
    if (last.toString() !== "\n") file.size += writeSync(fd, "\n");
    return file;
  }

  function close() {
    const fd = file?.fd;
    file = undefined;
    if (fd !== undefined) closeSync(fd);
  }

  function rotate() {
    close();
    paths.reduceRight((older, newer) => {
      if (existsSync(newer)) renameSync(newer, older);
      return newer;
    });
    return open();
  }

  return (line) => {
    try {
      const text = `${line}\n`;
      const length = Buffer.byteLength(text);
      let current = file ?? open();
      if (current.size + length > maxFileBytes) current = rotate();
      current.size += length;
      if (writeSync(current.fd, text) === length) return true;
    } catch {
      // The caller refuses the traffic, and the next line opens the file afresh.
    }
    close();
    return false;
  };
}
