import fc from "fast-check";
import { expect, test } from "vitest";
import { seeded, spoiled } from "../../../lab/properties.ts";
import { orElse } from "../../lib/or-else.ts";
import { ATTEMPT_BANKS, LOG_ATTEMPTS } from "../blocked-attempts.ts";
import { attemptsIn } from "./blocked-attempts.ts";

const NAMES = { 1: "icmp", 6: "tcp", 17: "udp", 58: "icmpv6", 132: "sctp" };
const LONGEST_ADDRESS = "ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255";

/** The box chooses the address, the protocol and the port, and how often it tries. */
const counters = fc.record({
  bank: fc.constantFrom(...ATTEMPT_BANKS),
  set: fc.constantFrom("ports", "protocols", "overflow"),
  address: fc.oneof(fc.ipV4(), fc.ipV6(), fc.constant(LONGEST_ADDRESS)),
  protocol: fc.oneof(fc.constantFrom(...Object.keys(NAMES).map(Number)), fc.nat(255)),
  port: fc.oneof(fc.constant(0), fc.nat(65_535)),
  packets: fc.oneof(fc.nat(2), fc.maxSafeNat()),
});

function toListing(all) {
  const sets = all.map(({ bank, set, address, protocol, port, packets }) => {
    const val = { ports: { concat: [address, protocol, port] }, protocols: { concat: [address, protocol] } }[set];
    return { set: { name: `${set}_${bank}`, elem: [{ elem: { val: val ?? protocol, counter: { packets } } }] } };
  });
  return { nftables: [{ metainfo: {} }, ...sets, { chain: { name: "tally_a" } }] };
}

test("each counter of a bank is read once, as the gate takes it", () => {
  const property = fc.property(fc.array(counters), fc.constantFrom(...ATTEMPT_BANKS), (all, bank) => {
    const expected = all
      .filter((counter) => counter.bank === bank && counter.packets > 0)
      .map(({ set, address, protocol, port, packets }) => ({
        address: set === "overflow" ? undefined : address,
        protocol: NAMES[protocol] ?? String(protocol),
        port: set === "ports" ? port : undefined,
        count: packets,
      }));
    expect(LOG_ATTEMPTS.request.parse(attemptsIn(JSON.stringify(toListing(all)), bank))).toEqual(expected);
  });
  fc.assert(property, seeded());
});

// The warden sends again what the gate did not take, so one such attempt would hold up all later ones.
test("no listing gives an attempt that the gate would refuse", () => {
  const one = counters.map((counter) => toListing([{ ...counter, bank: "a", packets: 1 }]));
  const property = fc.property(spoiled(one), (listing) => {
    const attempts = orElse(() => attemptsIn(listing, "a"), []);
    expect(() => LOG_ATTEMPTS.request.parse(attempts)).not.toThrow();
  });
  fc.assert(property, seeded(400));
});
