// What the gate saw of the box, from the end of its logs.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { PATHS } from "../../box/paths.ts";
import { DELIVERIES_FILE, deliveryRecord } from "../../forges/delivery-event.ts";
import { isTaskRule } from "../../policy/rules.ts";
import { NET_LOG_FILES, type NetEvent, netEventRecord } from "../net-event.ts";

const TAIL_BYTES = 512 * 1024;

function readTail(name: string): string {
  let file: number | undefined;
  try {
    file = openSync(`${PATHS.log}/${name}`, "r");
    const { size } = fstatSync(file);
    const tail = Buffer.alloc(Math.min(size, TAIL_BYTES));
    return tail.toString("utf8", 0, readSync(file, tail, { position: size - tail.length }));
  } catch {
    // A log is missing until its first line, and for a moment when it is rotated.
    return "";
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

export function hasDeliveredSince(timeMs: number): boolean {
  return deliveryRecord
    .parseKnownLines(readTail(DELIVERIES_FILE))
    .filter((event) => Date.parse(event.time) >= timeMs)
    .flatMap((event) => (event.type === "push" ? event.refs.map((ref) => ref.outcome) : [event.outcome]))
    .includes("done");
}

/** A refusal that was for one session of a task is no news to any other. */
export function refusalsSince(timeMs: number): NetEvent[] {
  return netEventRecord
    .parseKnownLines(readTail(NET_LOG_FILES[0]))
    .filter((event) => event.verdict === "refused" && !isTaskRule(event.rule) && Date.parse(event.time) >= timeMs);
}
