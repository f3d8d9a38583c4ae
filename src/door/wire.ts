import { createSocket } from "node:dgram";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { BOX_ADDRESS } from "../box/paths.ts";
import { errorMessage, Failure } from "../lib/failure.ts";
import { getHandle } from "../lib/handles.ts";
import { callGate, PING, THROUGH_DOOR } from "../network/gate-client.ts";
import { parseExceptions } from "../policy/exceptions.ts";
import { CLIENT_RANGE } from "../policy/ports.ts";
import { type GateLink, linkToGate } from "./gate-link.ts";
import { makeDeadEnd } from "./interfaces.ts";
import { type Redirect, redirectsFor, ruleset } from "./rules.ts";
import { run } from "./run.ts";

/** Opens a listener on a port of the kernel's choosing, which leaves 53, 80 and 443 to the box, and gives it away. */
async function handOver({ role, address }: Redirect, gate: GateLink): Promise<number> {
  const listener = role.kind === "dns-udp" ? createSocket("udp4").bind(0, address) : createServer().listen(0, address);
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await gate.tell(role, getHandle(listener));
  listener.close();
  return port;
}

/** Wires this network namespace to the gate. It can be run any number of times. */
export async function wire(gateSocket: string, exceptions: string[], hasPorts: boolean): Promise<void> {
  const { hasIpv6 } = makeDeadEnd();
  const clientRoute = ["local", CLIENT_RANGE, "dev", "lo", "src", BOX_ADDRESS];
  if (hasPorts) run("give clients their addresses", ["ip", "route", "replace", ...clientRoute]);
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
  await callGate({ ...THROUGH_DOOR, timeoutMs: 5000 }, PING, undefined).catch((error) => {
    throw new Failure("The box's network is set up, but a request through it did not reach the gate.", {
      output: errorMessage(error),
    });
  });
}
