// What the rules say. lab/tests/web-wall.test.ts tests what the kernel does with them.
import { expect, test } from "vitest";
import { parseExceptions } from "../policy/exceptions.ts";
import { redirectsFor, ruleset } from "./rules.ts";

function chain(name, { exceptions = [], hasIpv6 = false, hasPorts = false } = {}) {
  const redirects = redirectsFor(parseExceptions(exceptions), hasIpv6);
  const rules = ruleset(
    redirects.map((redirect) => ({ ...redirect, listensOn: 40_000 + redirect.role.port })),
    hasPorts,
  );
  return new RegExp(`chain ${name} {\\s+(.*?)\\n  }`, "s").exec(rules)[1].split(/\n\s*/);
}
const redirected = (options) => chain("to_gate", options).filter((rule) => rule.includes("dnat"));
const added = (options) => redirected(options).filter((rule) => !redirected().includes(rule));

test("by default only the web, and DNS to the gate's own address, reach the gate", () => {
  expect(redirected()).toEqual([
    "ip daddr 10.213.0.1 udp dport 53 dnat ip to 10.213.0.2:40053",
    "ip daddr 10.213.0.1 tcp dport 53 dnat ip to 10.213.0.2:40053",
    "meta nfproto ipv4 tcp dport 80 dnat ip to 10.213.0.2:40080",
    "meta nfproto ipv4 tcp dport 443 dnat ip to 10.213.0.2:40443",
  ]);
});

test("IPv6 adds the web and nothing else", () => {
  expect(added({ hasIpv6: true })).toEqual([
    "meta nfproto ipv6 tcp dport 80 dnat ip6 to [fd77:616c:6c65::2]:40080",
    "meta nfproto ipv6 tcp dport 443 dnat ip6 to [fd77:616c:6c65::2]:40443",
  ]);
});

test("an exception opens its own host on its own port, and a name goes by its stand-in", () => {
  expect(added({ exceptions: ["db.test:5432", "192.168.1.9:5432", "192.168.1.9:5432", "db.test:22"] })).toEqual([
    "ip daddr { 198.19.255.1, 192.168.1.9 } tcp dport 5432 dnat ip to 10.213.0.2:45432",
    "ip daddr { 198.19.255.1 } tcp dport 22 dnat ip to 10.213.0.2:40022",
  ]);
});

test("an exception on a web port is still read as the web", () => {
  expect(added({ exceptions: ["nas.test:80", "nas.test:443"] })).toEqual([]);
});

test("the box's own addresses are left alone, before any redirect", () => {
  expect(chain("to_gate").slice(1, 3)).toEqual([
    "ip daddr { 127.0.0.0/8, 10.213.0.2 } accept",
    "ip6 daddr { ::1, fd77:616c:6c65::2 } accept",
  ]);
});

test.each(["to_gate", "the_rest"])("%s lets replies reach clients only if a port is published", (name) => {
  expect(chain(name).join()).not.toContain("240.0.0.0/5");
  expect(chain(name, { hasPorts: true })).toContain("ip daddr { 127.0.0.0/8, 10.213.0.2, 240.0.0.0/5 } accept");
});

test("all else is counted and then rejected, so that it fails at once", () => {
  expect(chain("the_rest").slice(-3)).toEqual(["jump tally", "meta l4proto tcp reject with tcp reset", "reject"]);
});

test.each(["a", "b"])("bank %s counts in its own sets, and ends with one that takes any packet", (bank) => {
  const rules = chain(`tally_${bank}`);
  for (const rule of rules) expect(rule).toMatch(new RegExp(`update @\\w+_${bank} `));
  expect(rules.at(-1)).toBe(`update @overflow_${bank} { meta l4proto counter }`);
});

test("wiring again replaces the rules and keeps the counts", () => {
  expect(ruleset([], false)).toMatch(/^add table inet walledbox\nflush table inet walledbox\n/);
  expect(ruleset([], false)).not.toMatch(/delete|flush (set|ruleset)/);
});
