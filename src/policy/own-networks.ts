import ipaddr from "ipaddr.js";

type Address = { address: string; cidr: string | null; family: string };

function toNetwork({ address, cidr, family }: Address): string[] {
  const network = cidr ?? `${address}/${family === "IPv4" ? 32 : 128}`;
  const [parsed, length] = ipaddr.parseCIDR(network);
  // These are refused anyway, and each container's link brings a new link-local address.
  if (["loopback", "linkLocal"].includes(parsed.range())) return [];
  // A machine changes its IPv6 address within its prefix every few hours.
  return [family === "IPv4" ? network : `${ipaddr.IPv6.networkAddressFromCIDR(network)}/${length}`];
}

/** A machine's addresses with their prefix lengths, in an order and form that stay put while its networks do. */
export function listNetworks(interfaces: NodeJS.Dict<Address[]>): string[] {
  return [...new Set(Object.values(interfaces).flatMap((addresses = []) => addresses.flatMap(toNetwork)))].sort();
}
