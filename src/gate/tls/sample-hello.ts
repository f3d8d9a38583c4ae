// For tests and benchmarks, which need a ClientHello of an exact shape.

const sized = (width: number, ...parts: Buffer[]) => {
  const body = Buffer.concat(parts);
  const length = Buffer.alloc(width);
  length.writeUIntBE(body.length, 0, width);
  return Buffer.concat([length, body]);
};

/** A ClientHello with a server-name extension for each of `names`, in records of `recordBytes`. */
export function clientHello(names: string[], { padding = 0, recordBytes = 16_384 } = {}): Buffer {
  const extensions = [
    ...[Buffer.of(0, 21), sized(2, Buffer.alloc(padding))],
    ...names.flatMap((name) => [
      Buffer.of(0, 0),
      sized(2, sized(2, Buffer.of(0), sized(2, Buffer.from(name, "latin1")))),
    ]),
  ];
  const fixed = [Buffer.of(3, 3), Buffer.alloc(32), sized(1), sized(2, Buffer.of(0x13, 1)), sized(1, Buffer.of(0))];
  const message = Buffer.concat([Buffer.of(1), sized(3, ...fixed, sized(2, ...extensions))]);
  const records = [];
  for (let start = 0; start < message.length; start += recordBytes) {
    records.push(Buffer.of(22, 3, 1), sized(2, message.subarray(start, start + recordBytes)));
  }
  return Buffer.concat(records);
}
