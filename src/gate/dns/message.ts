import dnsPacket from "dns-packet";

export const RCODE = { ok: 0, malformed: 1, serverFailure: 2, noSuchName: 3 } as const;

export type Question = {
  name: string;
  type: string;
  /** The question as it came, to be echoed byte for byte. */
  bytes: Buffer;
};

const HEADER_BYTES = 12;
const ANSWER_TTL_S = 30;

/** Whether a message deserves any reply. Answering a reply could start a loop. */
export function isQuery(message: Buffer): boolean {
  return message.length >= HEADER_BYTES && (message.readUInt8(2) & 0x80) === 0;
}

/** The one question of a standard query. The records after it are never parsed. */
export function parseQuestion(message: Buffer): Question | undefined {
  if (!isQuery(message) || (message.readUInt8(2) & 0x78) !== 0 || message.readUInt16BE(4) !== 1) return undefined;
  let end = HEADER_BYTES;
  for (let length = message[end]; length !== 0; length = message[end]) {
    if (length === undefined || length > 63 || message.subarray(end + 1, end + 1 + length).includes("."))
      return undefined;
    end += 1 + length;
  }
  const alone = Buffer.from(message.subarray(0, end + 5)).fill(0, 6, HEADER_BYTES);
  try {
    const question = dnsPacket.decode(alone).questions?.[0];
    if (question?.class !== "IN") return undefined;
    return { name: question.name, type: question.type, bytes: alone.subarray(HEADER_BYTES) };
  } catch {
    return undefined;
  }
}

/** A reply to `query`, with IPv4 addresses as its answers. With at most 15 of them it fits any client's buffer. */
export function encodeReply(
  query: Buffer,
  question: Question | undefined,
  rcode: number,
  addresses: string[] = [],
): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt16BE(query.readUInt16BE(0), 0);
  // A reply, with the query's opcode and its request for recursion, which is granted.
  header.writeUInt16BE(0x8080 | (query.readUInt16BE(2) & 0x7900) | rcode, 2);
  header.writeUInt16BE(question ? 1 : 0, 4);
  header.writeUInt16BE(addresses.length, 6);
  // Each points back at the question's name; dns-packet would spell the name out each time.
  const records = addresses.map((address) =>
    Buffer.from([0xc0, HEADER_BYTES, 0, 1, 0, 1, 0, 0, 0, ANSWER_TTL_S, 0, 4, ...address.split(".").map(Number)]),
  );
  return Buffer.concat([header, question?.bytes ?? Buffer.alloc(0), ...records]);
}
