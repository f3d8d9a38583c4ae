// The door's rules count what they reject. The gate cannot read those counts, so the warden carries them over.
// Each reading starts a container, so it is done only on request, after a session, and before the box stops.

import { existsSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import pLimit from "p-limit";
import * as z from "zod";
import { helperSpec } from "../../box/container-spec.ts";
import { LABELS } from "../../box/names.ts";
import { PATHS } from "../../box/paths.ts";
import { errorMessage } from "../../lib/failure.ts";
import { shortTime } from "../../lib/plain-text.ts";
import { withTimeout } from "../../lib/wait.ts";
import type { Warden } from "../../warden/context.ts";
import {
  ATTEMPT_BANKS,
  ATTEMPT_SETS,
  type Attempt,
  LOG_ATTEMPTS,
  NFT_TABLE,
  READ_ATTEMPTS,
} from "../blocked-attempts.ts";
import { callGate, FROM_WARDEN } from "../gate-client.ts";
import takeCounts from "./take-counts.sh?raw";

/** Less than the engine gives the warden to end. */
const LAST_READING_WITHIN_MS = 8000;
/** It is there while the box's network may hold unread counts. It holds the time at which that box started. */
const UNREAD_MARK = `${PATHS.journal}/attempts-unread`;
const MAX_UNDELIVERED = 4096;

const wordSchema = z.union([z.string(), z.number()]);
const elementSchema = z.object({
  elem: z.object({
    val: z.union([wordSchema, z.object({ concat: z.tuple([z.string(), wordSchema], z.number()) })]),
    counter: z.object({ packets: z.number() }),
  }),
});
const listingSchema = z.object({
  nftables: z.array(
    z.object({ set: z.object({ name: z.string(), elem: z.array(elementSchema).default([]) }).optional() }),
  ),
});

/** By number, since nft's names depend on an /etc/protocols that the image may lack. */
const PROTOCOLS: Record<string, string> = { 1: "icmp", 6: "tcp", 17: "udp", 58: "icmpv6", 132: "sctp" };

/** Reads one bank's sets in what `nft --json --numeric-protocol list table` printed. */
export function attemptsIn(listing: string, bank: string): Attempt[] {
  const elements = listingSchema
    .parse(JSON.parse(listing))
    .nftables.flatMap(({ set }) => (set?.name.endsWith(`_${bank}`) ? set.elem : []));
  const attempts = elements.flatMap(({ elem: { val, counter } }) => {
    const [address, protocol, port] = typeof val === "object" ? val.concat : [undefined, val];
    return counter.packets > 0
      ? { address, protocol: PROTOCOLS[protocol] ?? String(protocol), port, count: counter.packets }
      : [];
  });
  // One that the gate refused would be sent again with every later reading, and hold those up too.
  return LOG_ATTEMPTS.request.parse(attempts);
}

type Reader = Pick<Warden, "engine" | "installed">;

const oneAtATime = pLimit(1);
let undelivered: Attempt[] = [];
let readAtMs = -Infinity;

const complain = (error: unknown) =>
  console.error(`Attempts on other ports were not logged this time: ${errorMessage(error)}`);

/** The running box, if it has counters. A trusted box has no door, and its network may be the machine's own. */
async function countingBox({ engine, installed }: Reader) {
  const box = await engine.box((await installed()).name).state();
  return box?.isRunning && box.labels[LABELS.profile] !== "trusted" ? box : undefined;
}

/** Reads the counts, clears them and logs them. What the gate does not take is kept for the next reading. */
async function readCounts(warden: Reader, isLast = false): Promise<void> {
  const box = await countingBox(warden);
  if (!box) return;
  readAtMs = performance.now();
  const { name, image } = await warden.installed();
  const spec = helperSpec({
    role: "tally",
    box: name,
    image,
    command: ["sh", "-c", takeCounts, "take-counts", NFT_TABLE, ...ATTEMPT_SETS],
    mounts: [],
    network: `container:${box.id}`,
    capabilities: ["NET_ADMIN"],
  });
  const { exitCode, stdout, stderr } = await warden.engine.runJob(spec);
  if (exitCode !== 0) throw new Error(stderr.trim());
  const listings = stdout.trim().split("\n");
  const attempts = [...undelivered, ...ATTEMPT_BANKS.flatMap((bank, index) => attemptsIn(listings[index] ?? "", bank))];
  undelivered = attempts.slice(0, MAX_UNDELIVERED);
  if (attempts.length > 0) await callGate(FROM_WARDEN, LOG_ATTEMPTS, attempts);
  undelivered = [];
  if (isLast) rmSync(UNREAD_MARK, { force: true });
  else if (existsSync(UNREAD_MARK)) utimesSync(UNREAD_MARK, new Date(), new Date());
}

/** Logs the attempts since the last reading, unless that began within `maxAgeMs`. It never throws. */
export function logAttempts(warden: Reader, maxAgeMs = 0): Promise<void> {
  const oldestMs = performance.now() - maxAgeMs;
  return oneAtATime(() => (readAtMs > oldestMs ? undefined : readCounts(warden))).catch(complain);
}

/** The counts go with the box's network, so call this before the box is stopped. It never holds a stop up for long. */
export function logLastAttempts(warden: Reader): Promise<void> {
  const reading = oneAtATime(() => readCounts(warden, true));
  return withTimeout(LAST_READING_WITHIN_MS, reading).catch(complain);
}

/** For a box that has started: if its last run ended with no last reading, the journal says so. It never throws. */
export function noteLostAttempts(warden: Warden): Promise<void> {
  return oneAtATime(async () => {
    const box = await countingBox(warden);
    const readAt = statSync(UNREAD_MARK, { throwIfNoEntry: false })?.mtime;
    if (!box || (readAt && readFileSync(UNREAD_MARK, "utf8") === box.startedAt)) return;
    if (readAt) {
      const text = `The box ended abruptly, so any attempts on blocked ports after ${shortTime(readAt.getTime())} UTC are missing from \`walledbox net\`.`;
      warden.journal.record({ type: "note", topic: "network", text });
    }
    writeFileSync(UNREAD_MARK, box.startedAt);
  }).catch(complain);
}

export function serveAttempts(warden: Warden): void {
  warden.serve(READ_ATTEMPTS, ({ maxAgeMs }) => logAttempts(warden, maxAgeMs));
}
