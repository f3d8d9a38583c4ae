import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/** Bytes as text: UTF-8, unless a byte order mark says UTF-16. With `fatal`, invalid bytes throw. */
export const decodeText = (bytes: Uint8Array, options?: { fatal: boolean }) =>
  new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", options).decode(bytes);
