import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";

/** This machine's addresses, each with its prefix length, in an order and form that stay put while its networks do. */
export function ownerNetworks(interfaces = networkInterfaces()): string[] {
  const networks = Object.values(interfaces).flatMap((addresses = []) =>
    addresses.flatMap(({ cidr, internal }) => {
      if (!cidr || internal) return [];
      const [address, length] = ipaddr.parseCIDR(cidr);
      // Each container's link brings a new link-local address, and those are refused anyway.
      if (address.range() === "linkLocal") return [];
      // A machine changes its IPv6 address within its prefix every few hours.
      return address.kind() === "ipv6" ? [`${ipaddr.IPv6.networkAddressFromCIDR(cidr)}/${length}`] : [cidr];
    }),
  );
  return [...new Set(networks)].sort();
}
