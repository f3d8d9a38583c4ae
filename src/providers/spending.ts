// The gate's ledger. Each line is the day's total so far, since appending is quicker than replacing.
import * as z from "zod";
import { defineRecord } from "../lib/record.ts";

export const LEDGER_FILE = "spend.jsonl";

export const spendingRecord = defineRecord({
  name: "The record of spending",
  schema: z.object({ format: z.literal(1), day: z.string(), microUsd: z.number().min(0) }),
  failsClosed: true,
  next: "No model request passes until you run `walledbox reset-spending`.",
});

/** What follows the last line break was torn by a crash. A ledger with no whole line is damaged. */
export function parseLedger(text: string) {
  return spendingRecord.parse(text.split("\n").at(-2) ?? "");
}
