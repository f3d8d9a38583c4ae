import { createSocket } from "node:dgram";
import { once } from "node:events";
import { get } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { BOX_ADDRESS, GATE_ADDRESS, GATE_HOST } from "../box/paths.ts";
import { Failure, messageOf } from "../lib/failure.ts";
import { handleOf } from "../lib/handles.ts";
import { parseExceptions } from "../policy/exceptions.ts";
import { CLIENT_RANGE } from "../policy/ports.ts";
import { type GateLink, linkToGate } from "./gate-link.ts";
import { makeDeadEnd } from "./interfaces.ts";
import { type Redirect, redirectsFor, ruleset } from "./rules.ts";
import { run } from "./run.ts";

const PROBE_TIMEOUT_MS = 5000;

/** Opens a listener on a port of the kernel's choosing, which leaves 53, 80 and 443 to the box, and gives it away. */
async function handOver({ role, address }: Redirect, gate: GateLink): Promise<number> {
  const listener = role.kind === "dns-udp" ? createSocket("udp4").bind(0, address) : createServer().listen(0, address);
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await gate.tell(role, handleOf(listener));
  listener.close();
  return port;
}

async function probe(): Promise<void> {
  try {
    const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
    const [response] = await once(
      get({ host: GATE_ADDRESS, headers: { host: GATE_HOST }, agent: false, signal }),
      "response",
    );
    response.resume();
    if (response.statusCode !== 200) throw new Error(`It answered ${response.statusCode} ${response.statusMessage}.`);
  } catch (error) {
    throw new Failure("The box's network is wired, but a request through it did not reach the gate.", {
      output: messageOf(error),
    });
  }
}

/** Wires this network namespace to the gate. It can be run any number of times. */
export async function wire(gateSocket: string, exceptions: string[], hasPorts: boolean): Promise<void> {
  const { hasIpv6 } = makeDeadEnd();
  if (hasPorts)
    run("give clients their addresses", [
      "ip",
      "route",
      "replace",
      "local",
      CLIENT_RANGE,
      "dev",
      "lo",
      "src",
      BOX_ADDRESS,
    ]);
  const gate = await linkToGate(gateSocket);
  try {
    const redirects = [];
    for (const redirect of redirectsFor(parseExceptions(exceptions), hasIpv6)) {
      redirects.push({ ...redirect, listensOn: await handOver(redirect, gate) });
    }
    // As an argument, since nft will not read rules from the socket that Node gives a child as its stdin.
    run("load its nftables rules", ["nft", ruleset(redirects, hasPorts)]);
    await gate.tell({ kind: "wired" });
  } finally {
    gate.close();
  }
  await probe();
}
