import { appendFileSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { codeOf, Failure } from "../../../lib/failure.ts";
import { FORMAT, parseStored } from "../../../lib/format.ts";

const MAX_APPENDS = 5000;
const WHAT = "The record of spending";

const totalSchema = z.object({ format: z.literal(FORMAT), day: z.string(), microUsd: z.number().min(0) });

export type Total = { day: string; microUsd: number };
export type Ledger = ReturnType<typeof spendLedger>;

function lastTotal(file: string): Total {
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return { day: "", microUsd: 0 };
    throw error;
  }
  // What follows the last line break was torn by a crash.
  const line = text.split("\n").at(-2);
  if (line === undefined) throw new Failure(`${WHAT} is damaged.`);
  const { day, microUsd } = parseStored(totalSchema, line, WHAT);
  return { day, microUsd };
}

/** The day's spend, kept across restarts. Each line is the total so far, since appending is quicker than replacing. */
export function spendLedger(folder: string, now: () => number) {
  const file = join(folder, "spend.jsonl");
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
    const line = `${JSON.stringify({ format: FORMAT, ...total })}\n`;
    const left = appendsLeft;
    appendsLeft = 0;
    if (left > 0) {
      appendFileSync(file, line);
    } else {
      writeFileSync(`${file}.new`, line, { flush: true });
      renameSync(`${file}.new`, file);
    }
    appendsLeft = left > 0 ? left - 1 : MAX_APPENDS;
  }

  return { today, add };
}
