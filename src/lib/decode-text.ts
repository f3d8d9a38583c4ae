import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { usageFailure } from "./failure.ts";
import { orElse } from "./or-else.ts";

/** Bytes as text: UTF-8, unless a byte order mark says UTF-16. With `fatal`, invalid bytes throw. */
export const decodeText = (bytes: Uint8Array, options?: { fatal: boolean }) =>
  new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", options).decode(bytes);

/** The text of a file that a person wrote. No other encoding is guessed at, and no byte is replaced. */
export function decodeStrictly(bytes: Uint8Array, name: string): string {
  const text = orElse(() => decodeText(bytes, { fatal: true }), undefined);
  // UTF-16 without its mark is valid UTF-8, with a NUL beside each letter.
  if (text !== undefined && !text.includes("\0")) return text;
  const lines = decodeText(bytes).split(/\r\n?|\n/);
  const line = lines.findIndex((each) => /[\0\ufffd]/.test(each)) + 1;
  throw usageFailure(`${name} is not text in UTF-8: see line ${line}.`, "Save it as UTF-8, and try again.");
}
