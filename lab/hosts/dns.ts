import { createServer, isIPv4, isIPv6, type Socket } from "node:net";
import dnsPacket, { type Answer } from "dns-packet";
import { ADDRESSES } from "../addresses.ts";
import { listen, listenUdp } from "./listen.ts";
import { createRecord } from "./record.ts";
import { addressesOf } from "./zone.ts";

const RCODE = { ok: 0, serverFailure: 2, noSuchName: 3 };
const REBINDING = [[ADDRESSES.web], [ADDRESSES.nas]];

export async function startDns() {
  const queries = createRecord<{ name: string; type: string }>();
  /** Names whose answers are given in turn, the last one for good. */
  const changing = new Map<string, string[][]>();
  let failing = false;

  function lookUp(name: string, type: string): string[] | undefined {
    if (/(^|\.)rebind\.test$/.test(name) && !changing.has(name)) changing.set(name, REBINDING);
    const turns = changing.get(name);
    if (turns && turns.length > 1 && type === "A") changing.set(name, turns.slice(1));
    return turns?.[0] ?? addressesOf(name);
  }

  function reply(message: Buffer): Buffer | undefined {
    let query: dnsPacket.Packet;
    try {
      query = dnsPacket.decode(message);
    } catch {
      return undefined;
    }
    const question = query.questions?.[0];
    if (!question) return undefined;
    const { name, type } = question;
    queries.add({ name: name.toLowerCase(), type });
    const addresses = failing ? undefined : lookUp(name.toLowerCase(), type);
    // Nothing may be cached, or one test's lookups would decide another's.
    const answers: Answer[] =
      type === "A" || type === "AAAA"
        ? (addresses ?? []).filter(type === "A" ? isIPv4 : isIPv6).map((data) => ({ name, type, ttl: 0, data }))
        : [];
    const rcode = failing ? RCODE.serverFailure : addresses ? RCODE.ok : RCODE.noSuchName;
    const flags = dnsPacket.RECURSION_DESIRED | dnsPacket.RECURSION_AVAILABLE | rcode;
    return dnsPacket.encode({ type: "response", id: query.id, flags, questions: [question], answers });
  }

  function serveStream(socket: Socket): void {
    let unread = Buffer.alloc(0);
    socket.on("error", () => socket.destroy());
    socket.on("data", (chunk) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= 2 && unread.length >= 2 + unread.readUInt16BE()) {
        const end = 2 + unread.readUInt16BE();
        const answer = reply(unread.subarray(2, end));
        unread = unread.subarray(end);
        if (answer) socket.write(Buffer.concat([Buffer.of(answer.length >> 8, answer.length & 255), answer]));
      }
    });
  }

  const udp = await listenUdp(ADDRESSES.dns, 53);
  udp.on("message", (message, from) => {
    const answer = reply(message);
    if (answer) udp.send(answer, from.port, from.address);
  });
  await listen(createServer(serveStream), ADDRESSES.dns, 53);

  return {
    queries: queries.list,
    /** Gives a name one list of addresses for each IPv4 lookup in turn. The last list stays. */
    setName: (name: string, ...turns: string[][]) => void changing.set(name, turns),
    /** Answers SERVFAIL to everything, like a network with no outside DNS. */
    setFailing(value: boolean): void {
      failing = value;
    },
    reset(): void {
      queries.clear();
      changing.clear();
      failing = false;
    },
  };
}
