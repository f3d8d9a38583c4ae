import * as z from "zod";

const linksSchema = z.array(
  z.object({
    ifname: z.string(),
    /** The other end of a veth pair, by name only if it is in this namespace. */
    link: z.string().nullish(),
    flags: z.array(z.string()),
    link_type: z.string().optional(),
  }),
);

type Link = z.output<typeof linksSchema>[number];

/** Devices that the kernel puts in every namespace once their module is loaded, as it is on Docker Desktop. */
const FALLBACK_TUNNELS = ["tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip_vti0", "ip6_vti0", "ip6tnl0", "ip6gre0"];

function leadsNowhere({ ifname, link, flags, link_type }: Link): boolean {
  if (link_type === "loopback") return true;
  if (FALLBACK_TUNNELS.includes(ifname)) return !flags.includes("UP");
  return (ifname === "eth0" && link === "sink0") || (ifname === "sink0" && link === "eth0");
}

/** Reads what `ip -json link show` printed. `real` are the interfaces that lead somewhere, of which a box has none. */
export function readLinks(listing: string): { names: string[]; real: string[] } {
  const links = linksSchema.parse(JSON.parse(listing));
  const namesOf = (some: Link[]) => some.map(({ ifname }) => ifname);
  return { names: namesOf(links), real: namesOf(links.filter((link) => !leadsNowhere(link))) };
}
