import { join } from "node:path";
import { appendToLog } from "../../lib/rotating-log.ts";
import { NET_LOG_FILES } from "../../network/net-event.ts";

const MAX_FILE_BYTES = 8 * 1024 ** 2;

/** Appends lines to the log, and says whether each was written. If one was not, the caller refuses the traffic. */
export function logFile(folder: string, maxFileBytes = MAX_FILE_BYTES): (line: string) => boolean {
  const paths = NET_LOG_FILES.map((name) => join(folder, name));
  return (line) => {
    try {
      appendToLog({ paths, maxFileBytes }, `${line}\n`);
      return true;
    } catch {
      return false;
    }
  };
}
