import { GATE_LIMITS } from "../../policy/rules.ts";

export type Hello =
  | { state: "whole"; serverName: string | undefined }
  | { state: "partial"; neededBytes: number }
  | { state: "refused"; rule: "not-tls" | "hello-size" };

const RECORD_HEADER_BYTES = 5;
const MESSAGE_HEADER_BYTES = 4;
const MAX_RECORD_BYTES = 2 ** 14;
const HANDSHAKE = 22;
const CLIENT_HELLO = 1;
const SERVER_NAME = 0;
const NOT_TLS: Hello = { state: "refused", rule: "not-tls" };
const TOO_LARGE: Hello = { state: "refused", rule: "hello-size" };

/** Where the field at `offset` ends, given the width of its length. Throws if that is past `limit`. */
function findFieldEnd(bytes: Buffer, offset: number, width: 1 | 2, limit: number): number {
  const end = offset + width + bytes.readUIntBE(offset, width);
  if (end > limit) throw new RangeError("A field runs past its container.");
  return end;
}

/** Throws on anything that the gate and a server could read differently, such as two names. */
function findServerName(body: Buffer): string | undefined {
  if (body[0] !== 3) throw new RangeError("Not a TLS version.");
  const afterSession = findFieldEnd(body, 2 + 32, 1, body.length);
  const afterCiphers = findFieldEnd(body, afterSession, 2, body.length);
  const afterCompression = findFieldEnd(body, afterCiphers, 1, body.length);
  if (afterCompression === body.length) return undefined;
  if (findFieldEnd(body, afterCompression, 2, body.length) !== body.length)
    throw new RangeError("Bytes after the extensions.");

  let name: string | undefined;
  for (let offset = afterCompression + 2; offset < body.length; ) {
    const end = findFieldEnd(body, offset + 2, 2, body.length);
    if (body.readUInt16BE(offset) === SERVER_NAME) {
      const isOneName =
        findFieldEnd(body, offset + 4, 2, end) === end &&
        body[offset + 6] === 0 &&
        findFieldEnd(body, offset + 7, 2, end) === end;
      if (!isOneName || name !== undefined) throw new RangeError("Not exactly one server name.");
      name = body.toString("latin1", offset + 9, end);
    }
    offset = end;
  }
  return name;
}

/** Reads the start of a connection, which may hold a ClientHello spread over any number of records. */
export function parseClientHello(bytes: Buffer): Hello {
  const fragments: Buffer[] = [];
  let size = 0;
  let messageBytes: number | undefined;
  let offset = 0;
  while (messageBytes === undefined || size < messageBytes) {
    if ((bytes[offset] ?? HANDSHAKE) !== HANDSHAKE || (bytes[offset + 1] ?? 3) !== 3) return NOT_TLS;
    const start = offset + RECORD_HEADER_BYTES;
    if (start > GATE_LIMITS.helloBytes) return TOO_LARGE;
    if (bytes.length < start) return { state: "partial", neededBytes: bytes.length + 1 };
    offset = start + bytes.readUInt16BE(start - 2);
    if (offset > GATE_LIMITS.helloBytes) return TOO_LARGE;
    if (offset === start || offset - start > MAX_RECORD_BYTES) return NOT_TLS;

    const fragment = bytes.subarray(start, offset);
    fragments.push(fragment);
    size += fragment.length;
    if (messageBytes === undefined && size >= MESSAGE_HEADER_BYTES) {
      const header = Buffer.concat(fragments, MESSAGE_HEADER_BYTES);
      if (header[0] !== CLIENT_HELLO) return NOT_TLS;
      messageBytes = MESSAGE_HEADER_BYTES + header.readUIntBE(1, 3);
      if (messageBytes > GATE_LIMITS.helloBytes) return TOO_LARGE;
    }
    if (bytes.length < offset) return { state: "partial", neededBytes: messageBytes ? offset : bytes.length + 1 };
  }
  if (size > messageBytes) return NOT_TLS;
  try {
    return { state: "whole", serverName: findServerName(Buffer.concat(fragments).subarray(MESSAGE_HEADER_BYTES)) };
  } catch {
    return NOT_TLS;
  }
}
