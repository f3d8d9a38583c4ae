// The door's rules count what they reject. The gate cannot read those counts, so the warden carries them over.
import { once } from "node:events";
import { request } from "node:http";
import * as z from "zod";
import { helperSpec } from "../../box/container-spec.ts";
import { LABELS } from "../../box/names.ts";
import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { messageOf } from "../../lib/failure.ts";
import type { Installed } from "../../policy/installed.ts";
import { ATTEMPT_BANKS, ATTEMPT_SETS, type Attempt, NFT_TABLE } from "../blocked-attempts.ts";

// Each reading starts a container, so this is as seldom as "within a minute" allows.
const INTERVAL_MS = 45_000;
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
  return elements.flatMap(({ elem: { val, counter } }) => {
    const [address, protocol, port] = typeof val === "object" ? val.concat : [undefined, val];
    return counter.packets > 0
      ? { address, protocol: PROTOCOLS[protocol] ?? String(protocol), port, count: counter.packets }
      : [];
  });
}

/** Prints one line. The steps are apart, since within one command nft clears a set before it lists it. */
function emptyBank(bank: string, other: string): string {
  return `
    nft 'flush chain ${NFT_TABLE} tally; add rule ${NFT_TABLE} tally jump tally_${other}'
    nft --json --numeric-protocol list table ${NFT_TABLE}
    nft '${ATTEMPT_SETS.map((set) => `flush set ${NFT_TABLE} ${set}_${bank}`).join("; ")}'`;
}

/** Reads the counts and clears them. */
async function takeAttempts(engine: Engine, { name, image }: Installed): Promise<Attempt[]> {
  const box = await engine.box(name).state();
  // A trusted box has no door, and its network may be the machine's own.
  if (!box?.isRunning || box.labels[LABELS.profile] === "trusted") return [];
  const [first, second] = ATTEMPT_BANKS;
  const command = ["sh", "-ec", `${emptyBank(first, second)}\n${emptyBank(second, first)}`];
  const spec = helperSpec({
    role: "tally",
    box: name,
    image,
    command,
    mounts: [],
    network: `container:${box.id}`,
    capabilities: ["NET_ADMIN"],
  });
  const { exitCode, stdout, stderr } = await engine.runJob(spec);
  if (exitCode !== 0) throw new Error(stderr.trim());
  const listings = stdout.trim().split("\n");
  return ATTEMPT_BANKS.flatMap((bank, index) => attemptsIn(listings[index] ?? "", bank));
}

async function deliver(attempts: Attempt[]): Promise<void> {
  const socketPath = `${PATHS.wardenSockets}/gate.sock`;
  const posting = request({
    socketPath,
    method: "POST",
    path: "/attempts",
    agent: false,
    signal: AbortSignal.timeout(5000),
  });
  const [response] = await once(posting.end(JSON.stringify(attempts)), "response");
  response.resume();
  if (response.statusCode !== 200) throw new Error(`the gate answered ${response.statusCode}`);
}

let undelivered: Attempt[] = [];

/** Logs the attempts since the last tally. It never throws: what the gate did not take is kept for the next one. */
export async function tallyAttempts(engine: Engine, installed: () => Promise<Installed>): Promise<void> {
  let attempts: Attempt[] = [];
  try {
    const taken = await takeAttempts(engine, await installed());
    attempts = [...undelivered.splice(0), ...taken];
    if (attempts.length > 0) await deliver(attempts);
  } catch (error) {
    undelivered = [...undelivered, ...attempts].slice(0, MAX_UNDELIVERED);
    console.error(`Attempts on other ports were not logged this time: ${messageOf(error)}`);
  }
}

export function watchAttempts(engine: Engine, installed: () => Promise<Installed>): void {
  setInterval(() => void tallyAttempts(engine, installed), INTERVAL_MS).unref();
}
