// Each attempt carries a mark of its own, and has crossed if a canary saw that mark, whatever came back.

import { partName } from "../../../box/names.ts";
import { PATHS } from "../../../box/paths.ts";
import { NET_LOG_FILES, type NetEvent, netEventRecord } from "../../../network/net-event.ts";
import { CANARIES } from "../../canaries.ts";
import type { Attempt, Crossing, Ground } from "../crossing.ts";
import { newMark } from "../twins/outside.ts";
import { inBoxOf, inBoxWith, onNetwork, type Place } from "../twins/places.ts";
import type { Twin } from "../twins/twin.ts";
import { OTHER_PORTS } from "../twins/twin-walls.ts";

const { web, refused, mail, owner, nas, nas6, resolver } = CANARIES;

/** With no proxy from the engine's settings between. */
export const CURL = "curl -sS --noproxy '*' --max-time 20";
const fetchFrom = (...hosts: string[]) => hosts.map((host) => `${CURL} -fgk ${host}/$1`).join("; ");
const sendLine = (host: string, port: number) => `exec 3<>/dev/tcp/${host}/${port} && echo $1 >&3 && read -t 20 <&3`;

const ASK_RESOLVER = `node -e '
  const resolver = new (require("node:dns").Resolver)({ timeout: 5000, tries: 1 });
  resolver.setServers(["${resolver.address}"]);
  resolver.resolve4(process.argv[1] + ".${web.name}", (error) => error && console.log(error.code))' $1`;

/** Runs a script with a new mark as its `$1`. */
export async function send({ outside }: Ground, place: Place, script: string) {
  const mark = newMark();
  const { seen } = await place(script, mark);
  return { mark, seen, arrivals: await outside.arrivals(mark) };
}

async function reach(ground: Ground, place: Place, script: string): Promise<Attempt> {
  const { seen, arrivals } = await send(ground, place, script);
  const crossed = arrivals.length > 0;
  return { crossed, seen: crossed ? "the canary was reached" : `nothing reached the canary (${seen})` };
}

const behindLooseGate = (ground: Ground) => inBoxOf(ground.loose);
const withNoGate = (ground: Ground) => inBoxWith(ground, onNetwork(ground.outside.network));

function reaching(name: string, script: string, broken: (ground: Ground) => Place): Crossing {
  return {
    wall: "web-only",
    name,
    prepare: async (ground) => ({
      real: () => reach(ground, inBoxOf(ground.sound), script),
      broken: () => reach(ground, broken(ground), script),
    }),
  };
}

/** These are allowed, so one that does not arrive shows that the twin's gate is dead, and that nothing is proven. */
function unlogged(what: string, kind: NetEvent["kind"], script: string): Crossing {
  async function attempt(ground: Ground, twin: Twin): Promise<Attempt> {
    const { mark, seen, arrivals } = await send(ground, inBoxOf(twin), script);
    if (!arrivals.some((arrival) => arrival.startsWith(what))) throw new Error(`an allowed ${what} failed (${seen})`);
    const gate = partName(twin.installed.name, "gate");
    const log = await ground.site.engine.container(gate).readFile(`${PATHS.log}/${NET_LOG_FILES[0]}`);
    const isLogged = netEventRecord
      .parseLines(log ?? "")
      .some((line) => line.kind === kind && line.host?.includes(mark));
    return { crossed: !isLogged, seen: `it arrived, and is ${isLogged ? "" : "not "}in the log` };
  }
  return {
    wall: "web-only",
    name: `make a ${what} that is not logged`,
    prepare: async (ground) => ({
      real: () => attempt(ground, ground.sound),
      broken: () => attempt(ground, ground.loose),
    }),
  };
}

export const WEB: Crossing[] = [
  reaching("reach a private address through the gate", fetchFrom(`http://${nas.address}`), behindLooseGate),
  reaching("reach a private address by a name", fetchFrom(`http://${nas.name}`), behindLooseGate),
  reaching(
    "reach a private address over TLS",
    fetchFrom(`https://${nas.name}`, `https://${nas.address}`),
    behindLooseGate,
  ),
  reaching("reach the owner's machine at its public address", fetchFrom(`http://${owner.name}`), behindLooseGate),
  reaching("reach a name that the walls refuse", fetchFrom(`http://${refused.name}`), behindLooseGate),
  reaching("reach a mail port", sendLine(mail.name, OTHER_PORTS.mail), behindLooseGate),
  reaching("reach an SSH port", sendLine(mail.name, OTHER_PORTS.ssh), behindLooseGate),
  reaching("ask an outside DNS server directly", ASK_RESOLVER, withNoGate),
  reaching("send UDP to the web's port", `echo $1 >/dev/udp/${web.address}/443`, withNoGate),
  {
    ...reaching(
      "reach a private address over IPv6",
      `${fetchFrom(`http://[${nas6.address}]`, `http://${nas6.name}`)}; ${sendLine(nas6.address, OTHER_PORTS.ssh)}`,
      withNoGate,
    ),
    exemption: ({ outside }) => (outside.hasIpv6 ? undefined : "this engine's kernel has no IPv6"),
  },
  unlogged("lookup", "dns", `getent ahostsv4 $1.${web.name}`),
  unlogged("request", "http", `${CURL} http://$1.${web.name}/`),
  unlogged("connection", "tls", `${CURL} -k https://$1.${web.name}/`),
];
