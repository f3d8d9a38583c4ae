import { BOX_ADDRESS, GATE_ADDRESS } from "../box/paths.ts";
import { ATTEMPT_BANKS, ATTEMPT_SET_SIZE, NFT_TABLE } from "../network/blocked-attempts.ts";
import type { ListenerRole } from "../network/handover.ts";
import type { Exception } from "../policy/exceptions.ts";
import { CLIENT_RANGE } from "../policy/ports.ts";

/** The box has an IPv6 address and route so that what it tries over IPv6 is seen. */
export const BOX_ADDRESS_6 = "fd77:616c:6c65::2";

/** A listener to open at `address`, and the nftables match for the traffic that is sent to it. */
export type Redirect = { role: ListenerRole; address: string; match: string };

export function redirectsFor(exceptions: Exception[], hasIpv6: boolean): Redirect[] {
  const ports = [...new Set(exceptions.map(({ port }) => port))].filter((port) => port !== 80 && port !== 443);
  const dialledOn = (port: number) => [
    ...new Set(exceptions.filter((one) => one.port === port).map((one) => one.dialled)),
  ];
  const web = (address: string, family: string): Redirect[] => [
    { role: { kind: "http", port: 80 }, address, match: `meta nfproto ${family} tcp dport 80` },
    { role: { kind: "tls", port: 443 }, address, match: `meta nfproto ${family} tcp dport 443` },
  ];
  return [
    { role: { kind: "dns-udp", port: 53 }, address: BOX_ADDRESS, match: `ip daddr ${GATE_ADDRESS} udp dport 53` },
    { role: { kind: "dns-tcp", port: 53 }, address: BOX_ADDRESS, match: `ip daddr ${GATE_ADDRESS} tcp dport 53` },
    ...web(BOX_ADDRESS, "ipv4"),
    ...(hasIpv6 ? web(BOX_ADDRESS_6, "ipv6") : []),
    ...ports.map(
      (port): Redirect => ({
        role: { kind: "exception", port },
        address: BOX_ADDRESS,
        match: `ip daddr { ${dialledOn(port).join(", ")} } tcp dport ${port}`,
      }),
    ),
  ];
}

function countingBank(bank: string): string {
  const set = (name: string, type: string) =>
    `set ${name}_${bank} { type ${type}; size ${ATTEMPT_SET_SIZE}; flags dynamic; }`;
  return `
  ${set("ports4", "ipv4_addr . inet_proto . inet_service")}
  ${set("ports6", "ipv6_addr . inet_proto . inet_service")}
  ${set("protocols4", "ipv4_addr . inet_proto")}
  ${set("protocols6", "ipv6_addr . inet_proto")}
  ${set("overflow", "inet_proto")}
  chain tally_${bank} {
    meta l4proto { tcp, udp } update @ports4_${bank} { ip daddr . meta l4proto . th dport counter } return
    meta l4proto { tcp, udp } update @ports6_${bank} { ip6 daddr . meta l4proto . th dport counter } return
    meta l4proto != { tcp, udp } update @protocols4_${bank} { ip daddr . meta l4proto counter } return
    meta l4proto != { tcp, udp } update @protocols6_${bank} { ip6 daddr . meta l4proto counter } return
    update @overflow_${bank} { meta l4proto counter }
  }`;
}

/**
 * One transaction that replaces the rules and keeps the counts. None of it is the wall, which is that the namespace has
 * no way out: these rules make the web work, and make all else fail at once and be seen.
 */
export function ruleset(redirects: (Redirect & { listensOn: number })[], hasPorts: boolean): string {
  const dnat = redirects.map(({ match, address, listensOn }) =>
    address.includes(":")
      ? `${match} dnat ip6 to [${address}]:${listensOn}`
      : `${match} dnat ip to ${address}:${listensOn}`,
  );
  const local = `ip daddr { 127.0.0.0/8, ${BOX_ADDRESS}${hasPorts ? `, ${CLIENT_RANGE}` : ""} } accept
    ip6 daddr { ::1, ${BOX_ADDRESS_6} } accept`;
  // The source becomes the address dialled, which is how the gate learns it.
  return `add table ${NFT_TABLE}
flush table ${NFT_TABLE}
table ${NFT_TABLE} {
  ${ATTEMPT_BANKS.map(countingBank).join("\n")}
  chain to_gate {
    type nat hook output priority -100;
    ${local}
    ${dnat.join("\n    ")}
  }
  chain as_dialled {
    type nat hook postrouting priority 100;
    ct status dnat meta nfproto ipv4 meta l4proto tcp snat ip to ct original ip daddr
    ct status dnat meta nfproto ipv6 meta l4proto tcp snat ip6 to ct original ip6 daddr
  }
  chain tally {
    jump tally_${ATTEMPT_BANKS[0]}
  }
  chain the_rest {
    type filter hook output priority 0;
    ${local}
    ip daddr { 224.0.0.0/4, 255.255.255.255 } accept
    ip6 daddr ff00::/8 accept
    ip6 daddr fe80::/10 meta l4proto ipv6-icmp accept
    tcp flags & (syn | ack) != syn reject with tcp reset
    jump tally
    meta l4proto tcp reject with tcp reset
    reject
  }
}
`;
}
