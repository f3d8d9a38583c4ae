import { expect, test } from "vitest";
import { attemptsIn } from "./blocked-attempts.ts";

const element = (val, packets) => ({ elem: { val, counter: { packets, bytes: 60 * packets } } });

test("reads ports, other protocols, and what the sets had no room for", () => {
  const nftables = [
    { metainfo: { json_schema_version: 1 } },
    { set: { name: "ports4_a", elem: [element({ concat: ["192.168.77.10", 6, 22] }, 2)] } },
    { set: { name: "ports6_a" } },
    { set: { name: "protocols6_a", elem: [element({ concat: ["fd77::10", 58] }, 1)] } },
    { set: { name: "overflow_a", elem: [element("udp", 700)] } },
    { set: { name: "overflow_b", elem: [element("tcp", 5)] } },
    { chain: { name: "tally" } },
  ];
  expect(attemptsIn(JSON.stringify({ nftables }), "a")).toEqual([
    { address: "192.168.77.10", protocol: "tcp", port: 22, count: 2 },
    { address: "fd77::10", protocol: "icmpv6", count: 1 },
    { protocol: "udp", count: 700 },
  ]);
});
