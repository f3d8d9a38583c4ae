import { appendFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../../lib/failure.ts";
import { FORMAT } from "../../../lib/format.ts";
import { type Change, DELIVERIES_FILE, type DeliveryEvent, type Push } from "../delivery-event.ts";

const MAX_FILE_BYTES = 8 * 1024 ** 2;
/** Refused pushes cost the box nothing, and must not push history out. The gate's traffic log has every one. */
const MAX_REFUSALS_AN_HOUR = 20;

/** Appends to the journal's record of what the box did on GitHub. */
export function deliveryLog(folder: string, repository: string): (event: Push | Change) => void {
  const file = join(folder, DELIVERIES_FILE);
  let refusals = { hour: "", count: 0 };
  return (event) => {
    const time = new Date().toISOString();
    if (event.type === "push" && event.refs[0]?.outcome === "refused") {
      const hour = time.slice(0, 13);
      refusals = { hour, count: refusals.hour === hour ? refusals.count + 1 : 1 };
      if (refusals.count > MAX_REFUSALS_AN_HOUR) return;
    }
    try {
      if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_FILE_BYTES) renameSync(file, `${file}.1`);
      const line: DeliveryEvent = { format: FORMAT, time, repository, ...event };
      appendFileSync(file, `${JSON.stringify(line)}\n`);
    } catch (error) {
      // GitHub has acted by now. The traffic log is on the same volume, and when that fails nothing more passes.
      console.error(`A delivery could not be recorded: ${messageOf(error)}`);
    }
  };
}
