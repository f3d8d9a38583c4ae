export type RangeRule = "loopback" | "link-local" | "multicast" | "private-address" | "special-purpose";

/** Ranges that no setting opens: through them lie the gate itself and a cloud machine's credentials. */
export const CLOSED_RANGES: [string, RangeRule][] = [
  ["0.0.0.0/8", "loopback"], // Linux connects 0.0.0.0 to the machine itself.
  ["127.0.0.0/8", "loopback"],
  ["169.254.0.0/16", "link-local"],
  ["224.0.0.0/4", "multicast"],
  ["255.255.255.255/32", "multicast"],
  ["::/127", "loopback"],
  ["fe80::/10", "link-local"],
  ["ff00::/8", "multicast"],
];

/** Cloud metadata services that lie outside the link-local ranges. They are closed in the same way. */
export const METADATA_ADDRESSES = ["100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254"];

/** The rest of IANA's two special-purpose registries. The first match names the rule. */
export const SPECIAL_RANGES: [string, RangeRule][] = [
  ["10.0.0.0/8", "private-address"],
  ["100.64.0.0/10", "private-address"], // Carrier NAT, and mesh VPNs.
  ["172.16.0.0/12", "private-address"],
  ["192.168.0.0/16", "private-address"],
  ["192.0.0.0/24", "special-purpose"], // Protocol assignments.
  ["192.0.2.0/24", "special-purpose"], // Documentation.
  ["192.31.196.0/24", "special-purpose"], // AS112.
  ["192.52.193.0/24", "special-purpose"], // Multicast tunnelling.
  ["192.88.99.0/24", "special-purpose"], // 6to4 relays.
  ["192.175.48.0/24", "special-purpose"], // AS112.
  ["198.18.0.0/15", "special-purpose"], // Benchmarking, and VPN clients' fake DNS.
  ["198.51.100.0/24", "special-purpose"], // Documentation.
  ["203.0.113.0/24", "special-purpose"], // Documentation.
  ["240.0.0.0/4", "special-purpose"], // Reserved.
  ["fc00::/7", "private-address"],
  ["fec0::/10", "private-address"], // Site-local.
  ["2001::/23", "special-purpose"], // Protocol assignments, Teredo among them.
  ["2001:db8::/32", "special-purpose"], // Documentation.
  ["2002::/16", "special-purpose"], // 6to4.
  ["2620:4f:8000::/48", "special-purpose"], // AS112.
  ["3ffe::/16", "special-purpose"], // The 6bone.
  ["3fff::/20", "special-purpose"], // Documentation.
  // Only 2000::/3 is assigned as global unicast.
  ["::/3", "special-purpose"],
  ["4000::/2", "special-purpose"],
  ["8000::/1", "special-purpose"],
];
