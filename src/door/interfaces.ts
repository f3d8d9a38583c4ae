import * as z from "zod";
import { Failure } from "../messages/failure.ts";
import { BOX_ADDRESS, GATE_ADDRESS } from "../walls/paths.ts";
import { BOX_ADDRESS_6 } from "./rules.ts";
import { run } from "./run.ts";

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

/** Gives the namespace an `eth0` that leads nowhere, so that programs believe that they are online. */
export function makeDeadEnd(): { hasIpv6: boolean } {
  const links = linksSchema.parse(JSON.parse(run("list the box's interfaces", ["ip", "-json", "link", "show"])));
  const real = links.filter((link) => !leadsNowhere(link)).map(({ ifname }) => ifname);
  if (real.length > 0) {
    throw new Failure(`The door will not touch a network that has a real interface (${real.join(", ")}).`, {
      next: "A box must have no network of its own. Disconnect it from the engine's networks, then start it again.",
    });
  }
  const batch = (goal: string, lines: string[]) => run(goal, ["ip", "-batch", "-"], `${lines.join("\n")}\n`);
  const create = ["link add eth0 type veth peer name sink0", "link set eth0 arp off", "link set sink0 arp off"];
  batch("give the box its interface", [
    ...(links.some(({ ifname }) => ifname === "eth0") ? [] : create),
    ...["lo", "sink0", "eth0"].map((name) => `link set ${name} up`),
    `address replace ${BOX_ADDRESS}/24 dev eth0`,
    `route replace default via ${GATE_ADDRESS} dev eth0`,
  ]);
  try {
    batch("give the box IPv6", [`address replace ${BOX_ADDRESS_6}/64 dev eth0 nodad`, "route replace ::/0 dev eth0"]);
    return { hasIpv6: true };
  } catch {
    // IPv6 is off in this kernel or namespace, so it fails at once by itself.
    return { hasIpv6: false };
  }
}
