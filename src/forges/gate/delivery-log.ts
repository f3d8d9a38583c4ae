import { join } from "node:path";
import { errorMessage } from "../../lib/failure.ts";
import { appendToLog } from "../../lib/rotating-log.ts";
import { type Change, DELIVERIES_FILE, deliveryRecord, type Push } from "../delivery-event.ts";

const MAX_FILE_BYTES = 8 * 1024 ** 2;
/** Refused pushes cost the box nothing, and must not push history out. The gate's traffic log has every one. */
const MAX_REFUSALS_AN_HOUR = 20;

/** Appends to the journal's record of what the box did to its repository. */
export function deliveryLog(folder: string, repository: string): (event: Push | Change) => void {
  const file = join(folder, DELIVERIES_FILE);
  const log = { paths: [file, `${file}.1`], maxFileBytes: MAX_FILE_BYTES };
  let refusals = { hour: "", count: 0 };
  return (event) => {
    const time = new Date().toISOString();
    if (event.type === "push" && event.refs[0]?.outcome === "refused") {
      const hour = time.slice(0, 13);
      refusals = { hour, count: refusals.hour === hour ? refusals.count + 1 : 1 };
      if (refusals.count > MAX_REFUSALS_AN_HOUR) return;
    }
    try {
      appendToLog(log, deliveryRecord.stringify({ time, repository, ...event }));
    } catch (error) {
      // The server has acted by now. The traffic log is on the same volume, and when that fails nothing more passes.
      console.error(`A delivery could not be recorded: ${errorMessage(error)}`);
    }
  };
}
