const HOP_BY_HOP = [
  "connection",
  "keep-alive",
  "proxy-connection",
  "proxy-authenticate",
  "proxy-authorization",
  "upgrade",
  "te",
  "trailer",
];

/** Works on Node's raw form, `[name, value, name, value, …]`, which keeps order, case and repeats. */
export function getHeaderValues(raw: string[], name: string): string[] {
  return raw.filter((_, index) => index % 2 === 1 && raw[index - 1]?.toLowerCase() === name);
}

export function without(raw: string[], names: string[]): string[] {
  return raw.filter((_, index) => !names.includes(raw[index - (index % 2)]?.toLowerCase() ?? ""));
}

/** The headers that are meant for the far end, less those in `alsoWithout`. */
export function endToEnd(raw: string[], alsoWithout: string[]): string[] {
  const named = getHeaderValues(raw, "connection").flatMap((value) =>
    value
      .toLowerCase()
      .split(",", 32)
      .map((name) => name.trim()),
  );
  // Without its framing a body would reach the server as a second request, which nobody judged.
  const droppable = named.filter((name) => name !== "content-length" && name !== "transfer-encoding");
  return without(raw, [...HOP_BY_HOP, ...droppable, ...alsoWithout]);
}

export function serialiseHead(firstLine: string, raw: string[]): Buffer {
  const lines = raw.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`));
  return Buffer.from(`${firstLine}\r\n${lines.join("")}\r\n`, "latin1");
}
