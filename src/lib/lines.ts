import { orElse } from "./or-else.ts";

/** Splits a stream into lines. A line longer than `maxBytes` is dropped whole, so that memory stays bounded. */
export async function* readLines(chunks: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<string> {
  let parts: Buffer[] = [];
  let size = 0;
  const add = (part: Buffer) => {
    size += part.length;
    if (size <= maxBytes) parts.push(part);
    else parts = [];
  };
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf(10); end !== -1; end = chunk.indexOf(10, start)) {
      add(chunk.subarray(start, end));
      if (size <= maxBytes) yield Buffer.concat(parts).toString();
      parts = [];
      size = 0;
      start = end + 1;
    }
    add(chunk.subarray(start));
  }
  if (size > 0 && size <= maxBytes) yield Buffer.concat(parts).toString();
}

/** The value of a JSON line, or undefined if it is not JSON. */
export function tryParseJson(line: string): unknown {
  return orElse(() => JSON.parse(line), undefined);
}

/** Git's lines of an id and a text. With the flag `m`, a line would also end at a CR or U+2028 inside the text. */
export function idsAndTexts(listed: string): [id: string, text: string][] {
  return [...listed.matchAll(/(?<=^|\n)(\w+)[ \t]([^\n]*)/g)].map(([, id = "", text = ""]) => [id, text]);
}

/** The lines that are not empty. */
export const splitLines = (text: string) => text.split("\n").filter(Boolean);
export const joinLines = (lines: string[]) => lines.map((line) => `${line}\n`).join("");
