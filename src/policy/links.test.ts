import { expect, test } from "vitest";
import { readLinks } from "./links.ts";

const link = (ifname, fields) => ({ ifname, flags: ["UP"], link_type: "ether", ...fields });
const realOf = (...links) => readLinks(JSON.stringify(links)).real;

test("loopback, the dead-end pair and the kernel's idle tunnels lead nowhere", () => {
  const pair = [link("eth0", { link: "sink0" }), link("sink0", { link: "eth0" })];
  expect(realOf(link("lo", { link_type: "loopback" }), ...pair, link("sit0", { flags: [] }))).toEqual([]);
});

test.each([
  link("eth0"),
  link("sink0"),
  link("eth1", { link: "sink0" }),
  link("eth1", { link: "eth0" }),
  link("eth1", { flags: [] }),
  link("sit0"),
  link("lo"),
])("%j is a way out", (one) => expect(realOf(one)).toEqual([one.ifname]));
