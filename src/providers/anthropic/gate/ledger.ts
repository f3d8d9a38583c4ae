import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { readStoredText } from "../../../lib/state-file.ts";
import { writeAtomically } from "../../../lib/write-atomically.ts";
import { LEDGER_FILE, parseLedger, spendingRecord } from "../../spending.ts";

const MAX_APPENDS = 5000;

export type Total = { day: string; microUsd: number };
export type Ledger = ReturnType<typeof spendLedger>;

function lastTotal(file: string): Total {
  const text = readStoredText(file);
  const { day, microUsd } = text === undefined ? { day: "", microUsd: 0 } : parseLedger(text);
  return { day, microUsd };
}

/** The day's spend, kept across restarts. */
export function spendLedger(folder: string, now: () => number) {
  const file = join(folder, LEDGER_FILE);
  let total: Total | undefined;
  // The first write, and the first after a failure, replaces the file, whose last line may be torn.
  let appendsLeft = 0;

  function today(): Total {
    total ??= lastTotal(file);
    const day = new Date(now()).toISOString().slice(0, 10);
    return total.day === day ? total : { day, microUsd: 0 };
  }

  /** Throws if the new total could not be written. It is counted all the same, and goes out with the next write. */
  function add(microUsd: number): void {
    const before = today();
    total = { day: before.day, microUsd: Math.max(before.microUsd + microUsd, 0) };
    const line = spendingRecord.stringify(total);
    const left = appendsLeft;
    appendsLeft = 0;
    if (left > 0) appendFileSync(file, line);
    else writeAtomically(file, line);
    appendsLeft = left > 0 ? left - 1 : MAX_APPENDS;
  }

  return { today, add };
}
